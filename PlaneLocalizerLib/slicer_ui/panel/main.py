"""Puts the sections together, and keeps them in step with the scene."""

from functools import partial
from typing import Any

import qt

from .context import Context
from .landmarks_section import LandmarksSection
from .planes_section import PlanesSection
from .rating_form import RatingForm, Subject
from .review_section import ReviewSection
from .scan_section import ScanSection
from .summary_section import SummarySection
from .training_section import TrainingSection
from .widgets import button, form, label

LOCALIZE, REVIEW, SUMMARY = range(3)
NOTICE = "Research software, not a medical device."


class Panel:
    def __init__(self, scene: Any) -> None:
        context = self.context = Context(scene)
        self.rater = qt.QLineEdit()
        self.rater.placeholderText = "Your name, needed for rating"
        self.scan, self.landmarks = ScanSection(context), LandmarksSection(context)
        self.planes, self.form = PlanesSection(context), RatingForm()
        self.review = ReviewSection(context, lambda: self.rater.text.strip())
        self.summary = SummarySection(context)
        self.training = TrainingSection(context)
        self.restore = button("Restore my views", self._restore)

        sections = (self.scan, self.landmarks, self.planes, self.form, self.training)
        self.tabs = qt.QTabWidget()
        self.tabs.addTab(form(qt.QWidget(), *(section.widget for section in sections)), "Localize")
        self.tabs.addTab(self.review.widget, "Rate a folder")
        self.tabs.addTab(self.summary.widget, "Summary")
        self.widget = form(
            qt.QWidget(),
            context.message,
            context.by_hand,
            self.tabs,
            ("Rater:", self.rater),
            self.restore,
            label(NOTICE),
        )

        self.tabs.connect("currentChanged(int)", lambda _: self._enter_tab())
        self.rater.connect("textChanged(QString)", lambda _: self._rename())
        self.rater.connect("editingFinished()", self._resume_review)
        context.listeners.append(self._refresh)
        self._observers = [
            scene.AddObserver(scene.StartCloseEvent, lambda *_: self._let_go()),
            scene.AddObserver(scene.EndCloseEvent, lambda *_: self._enter_tab()),
            scene.AddObserver(
                scene.EndImportEvent, lambda *_: qt.QTimer.singleShot(0, self._enter_tab)
            ),
        ]
        self._enter_tab()

    def load_sample(self, anatomy: str) -> None:
        self.tabs.currentIndex = LOCALIZE
        self.scan.load_sample(anatomy)

    def cleanup(self) -> None:
        self._let_go()
        for tag in self._observers:
            self.context.scene.RemoveObserver(tag)

    def _let_go(self) -> None:
        self.context.jobs.stop()
        self.context.use(None)
        self.review.pause()

    def _enter_tab(self) -> None:
        self._let_go()
        self.context.say("")
        self.scan.is_active = self.tabs.currentIndex == LOCALIZE
        self.scan.select(any_anatomy=True)
        self._resume_review()

    def _rename(self) -> None:
        self.review.pause()
        self._refresh()

    def _resume_review(self) -> None:
        if (
            self.tabs.currentIndex == REVIEW
            and not self.review.again.enabled
            and not self.context.jobs.busy
        ):
            self.review.resume()

    def _restore(self) -> None:
        context = self.context
        context.jobs.stop()
        if context.workspace:
            context.presenter.show_handles(context.workspace, None)
        context.presenter.release()
        context.presenter.views.restore()
        context.refresh()

    def _refresh(self) -> None:
        workspace, name, views = (
            self.context.workspace,
            self.planes.name,
            self.context.presenter.views,
        )
        self.restore.enabled = views.can_restore
        if (
            workspace is None
            or self.context.jobs.busy
            or name not in workspace.anatomy.rated_planes
        ):
            self.form.show(None)
            return
        rater, plane = self.rater.text.strip(), workspace.planes()[name]
        rating = next((r for r in workspace.ratings if r.is_of(rater, name, plane)), None)
        is_shown = partial(views.shows, workspace.volume_node, plane)
        checklist = workspace.anatomy.planes[name].checklist
        self.form.show(Subject(rater, name, plane, checklist, rating, is_shown, workspace.rate))
