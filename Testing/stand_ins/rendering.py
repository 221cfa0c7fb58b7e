"""A real MRML scene with three slice views and a 3D view, rendered off screen."""

import os

import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")
PIXELS = 384
COLOURS = {"Red": (0.95, 0.29, 0.2), "Green": (0.43, 0.69, 0.29), "Yellow": (0.93, 0.84, 0.3)}


class Window:
    def __init__(self):
        self.window, self.renderer = vtk.vtkRenderWindow(), vtk.vtkRenderer()
        self.window.SetOffScreenRendering(True)
        self.window.SetMultiSamples(0)
        self.window.SetSize(PIXELS, PIXELS)
        self.window.AddRenderer(self.renderer)
        self.interactor = vtk.vtkGenericRenderWindowInteractor()
        self.interactor.SetRenderWindow(self.window)
        self.interactor.SetInteractorStyle(vtk.vtkInteractorStyleUser())
        self.interactor.Initialize()
        self.interactor.UpdateSize(PIXELS, PIXELS)

    def manage(self, application, factory, node, names):
        factory.SetMRMLApplicationLogic(application)
        for name in (f"vtkMRML{name}DisplayableManager" for name in names):
            if not factory.IsDisplayableManagerRegistered(name):
                factory.RegisterDisplayableManager(name)
        self.managers = slicer.vtkMRMLDisplayableManagerGroup()
        self.managers.Initialize(factory, self.renderer)
        self.managers.SetMRMLDisplayableNode(node)

    def pixels(self):
        self.window.Render()
        reader = vtk.vtkWindowToImageFilter()
        reader.SetInput(self.window)
        reader.ReadFrontBufferOff()
        reader.Update()
        return (
            vtk_to_numpy(reader.GetOutput().GetPointData().GetScalars())
            .reshape(PIXELS, PIXELS, 3)[::-1]
            .copy()
        )


class SliceView(Window):
    def __init__(self, scene, application, name):
        super().__init__()
        self.renderer.GetActiveCamera().ParallelProjectionOn()
        self.logic = slicer.vtkMRMLSliceLogic()
        self.logic.SetMRMLApplicationLogic(application)
        self.logic.SetMRMLScene(scene)
        self.node = self.logic.AddSliceNode(name)
        self.node.SetLayoutLabel(name[0])
        self.node.SetLayoutColor(COLOURS[name])
        self.node.SetMappedInLayout(True)
        application.GetSliceLogics().AddItem(self.logic)
        self.logic.ResizeSliceNode(PIXELS, PIXELS)
        self.manage(
            application,
            slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance(),
            self.node,
            ["Crosshair", "Markups"],
        )
        self.style = slicer.vtkMRMLSliceViewInteractorStyle()
        self.style.SetSliceLogic(self.logic)
        self.style.SetDisplayableManagers(self.managers)
        self.style.SetInteractor(self.interactor)
        self.mapper, self.actor = vtk.vtkImageMapper(), vtk.vtkActor2D()
        self.mapper.SetColorWindow(255)
        self.mapper.SetColorLevel(127.5)
        self.actor.SetMapper(self.mapper)
        self.actor.GetProperty().SetDisplayLocationToBackground()
        self.renderer.AddViewProp(self.actor)

    def pixels(self):
        self.logic.ResizeSliceNode(PIXELS, PIXELS)
        image = self.logic.GetImageDataConnection()
        self.mapper.SetInputConnection(image)
        self.actor.SetVisibility(image is not None)
        return super().pixels()

    def click(self, lps):
        """Scroll to a point, and click on it with the mouse."""
        ras = [-lps[0], -lps[1], lps[2]]
        self.node.JumpSliceByOffsetting(*ras)
        self.pixels()
        to_pixels = vtk.vtkMatrix4x4()
        vtk.vtkMatrix4x4.Invert(self.node.GetXYToRAS(), to_pixels)
        self.interactor.SetEventInformation(*map(round, to_pixels.MultiplyPoint([*ras, 1])[:2]))
        self.interactor.MouseMoveEvent()
        self.interactor.LeftButtonPressEvent()
        self.interactor.LeftButtonReleaseEvent()


class ThreeDView(Window):
    def __init__(self, scene, application):
        super().__init__()
        self.logic = slicer.vtkMRMLViewLogic()
        self.logic.SetMRMLApplicationLogic(application)
        self.logic.SetMRMLScene(scene)
        self.node = self.logic.AddViewNode("1")
        self.node.SetMappedInLayout(True)
        self.renderer.SetBackground(0.45, 0.47, 0.72)
        factory = slicer.vtkMRMLThreeDViewDisplayableManagerFactory.GetInstance()
        self.manage(application, factory, self.node, ["Camera", "Model", "Markups"])

    def reset(self):
        self.window.Render()
        self.renderer.ResetCamera()
        self.renderer.GetActiveCamera().Zoom(1.3)

    def pixels(self):
        self.renderer.ResetCameraClippingRange()
        return super().pixels()


class Stage:
    def __init__(self):
        self.scene, self.application = slicer.vtkMRMLScene(), slicer.vtkSlicerApplicationLogic()
        self.scene.AddNode(slicer.vtkMRMLCrosshairNode())
        self.cache = slicer.vtkCacheManager()
        self.layout = slicer.vtkMRMLLayoutNode()
        self.layout.SetSingletonTag("vtkMRMLLayoutNode")
        self.scene.AddNode(self.layout)
        for number in (
            self.layout.SlicerLayoutFourUpView,
            self.layout.SlicerLayoutOneUpRedSliceView,
        ):
            self.layout.AddLayoutDescription(number, "<layout/>")
        self.data_io = slicer.vtkDataIOManager()
        self.data_io.SetCacheManager(self.cache)
        self.scene.SetDataIOManager(self.data_io)
        self.application.SetMRMLScene(self.scene)
        self.application.SetSliceLogics(vtk.vtkCollection())
        self.application.SetViewLogics(vtk.vtkCollection())
        self.logics = {
            "Colors": slicer.vtkMRMLColorLogic(),
            "Volumes": slicer.vtkSlicerVolumesLogic(),
            "Markups": slicer.vtkSlicerMarkupsLogic(),
            "Sequences": slicer.vtkSlicerSequencesLogic(),
        }
        for name, logic in self.logics.items():
            logic.SetMRMLApplicationLogic(self.application)
            logic.SetMRMLScene(self.scene)
            self.application.SetModuleLogic(name, logic)
        slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(self.scene, True)
        self.slices = [SliceView(self.scene, self.application, name) for name in COLOURS]
        self.three_d = ThreeDView(self.scene, self.application)

    def show(self, background, fit):
        for view in self.slices:
            view.logic.GetSliceCompositeNode().SetBackgroundVolumeID(background.GetID())
            if fit:
                view.logic.FitSliceToAll()

    def load(self, path):
        return self.logics["Volumes"].AddArchetypeVolume(str(path), path.stem, 0)

    def save_and_reopen(self, path):
        self.cache.SetRemoteCacheDirectory(str(path.parent))
        assert self.scene.WriteToMRB(str(path))
        self.scene.Clear(False)
        assert self.scene.ReadFromMRB(str(path), False)
