"""Trains, exports and evaluates PlaneLocalizer models."""
