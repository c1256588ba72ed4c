"""The scene as users hold it: something to save, open and draw."""

import os
from collections.abc import Callable
from pathlib import Path

import torch
from jaxtyping import Float, UInt8
from torch import Tensor

from scube.capture.transforms import read_cameras
from scube.core.camera import Camera
from scube.core.errors import ScubeError
from scube.core.scene import SceneData
from scube.export.folder import SCENE_FILE, replacing, write_result
from scube.export.renders import picture_path, write_class_map, write_render
from scube.export.scene_file import load_scene
from scube.lidar.simulator import Lidar
from scube.nn.device import choose_device
from scube.render.classes import ClassRenderer
from scube.render.rasterize import renderer_name
from scube.render.refiner import Refiner
from scube.render.video import render_flight, write_video
from scube.render.view import Frame, SceneRenderer

PathLike = str | os.PathLike[str]


class Scene(SceneData):
    """A reconstruction. Where a method takes a `device`, the default is the GPU if there is one.

    With `refine`, the SCube+ network cleans each picture.
    """

    def save(
        self,
        folder: PathLike,
        video: bool = True,
        sky: bool = True,
        device: str | None = None,
        *,
        refine: bool = False,
    ) -> None:
        """Write the result folder. Without `sky`, the splat files hold neither sky nor midground."""
        write_result(
            self,
            Path(folder),
            renderer=renderer_name(choose_device(device)),
            sky=sky,
            write_video=(lambda path: self.save_video(path, device, refine=refine)) if video else None,
        )

    def save_video(
        self,
        path: PathLike,
        device: str | None = None,
        *,
        flight: str = "birds_eye",
        refine: bool = False,
        progress: Callable[[float], None] | None = None,
    ) -> None:
        """Write one video: "birds_eye", "drive" or "orbit". `progress` hears the share that is done."""
        with replacing(Path(path)) as unfinished:
            write_video(render_flight(self, flight, self._renderer(device, refine), progress), unfinished)

    def save_mesh(self, path: PathLike) -> None:
        """Write the voxels as a GLB mesh, with a node for each class."""
        from scube.export.mesh import write_voxel_mesh  # trimesh is slow to import, and seldom needed.

        with replacing(Path(path)) as unfinished:
            write_voxel_mesh(self.voxels, unfinished)

    def lidar(self) -> Lidar:
        """A LiDAR in this scene. Making it takes longer than a scan, so keep it."""
        return Lidar(self)

    def render(
        self, camera: Camera, exposure: Float[Tensor, "3"] | None = None, *, refine: bool = False
    ) -> Frame:
        """Draw from a camera in the scene's own frame, such as one of `capture.views`."""
        return self._renderer("cpu", refine).render(camera, exposure)

    def render_classes(self, camera: Camera) -> UInt8[Tensor, "height width"]:
        """The `Label` of each pixel that `render` draws."""
        return ClassRenderer(self).render(camera)

    def save_renders(
        self,
        cameras: PathLike,
        folder: PathLike,
        device: str | None = None,
        *,
        classes: bool = False,
        refine: bool = False,
    ) -> int:
        """Draw each frame of a transforms.json, and return how many. Poses and depths are in world."""
        cameras, folder = Path(cameras), Path(folder)
        wanted = read_cameras(cameras, self.capture.world_to_scene)
        photos = {(cameras.parent / frame.file_path).resolve() for frame, _ in wanted.values()}
        for path in (picture_path(folder, stem) for stem in wanted):
            if path.exists() and photos & {path.resolve(), path.resolve().with_suffix("")}:
                raise ScubeError(
                    f"Rendering into {folder} would replace the photo {path.name}; choose another folder."
                )

        renderer = self._renderer(device, refine)
        class_renderer = ClassRenderer(self, choose_device(device)) if classes else None
        metres_per_unit = float(self.capture.world_to_scene[:3, 0].norm())
        for stem, (frame, camera) in wanted.items():
            drawn = renderer.render(camera, self.exposure_of(frame.name, frame.rig_camera, camera))
            write_render(folder, stem, drawn.pixels(), drawn.depth_m / metres_per_unit)
            if class_renderer:
                write_class_map(folder, stem, class_renderer.render(camera))
        return len(wanted)

    def exposure_of(
        self, name: str, rig_camera: str | None, near: Camera | None = None
    ) -> Float[Tensor, "3"] | None:
        """The exposure of the input photo with this name or, failing that, from this camera of the rig.

        A camera's exposure changes along a drive, so its photos count for more the closer they are to `near`.
        """
        views = self.capture.views
        rows = [row for row, view in enumerate(views) if view.name == name][:1] or [
            row for row, view in enumerate(views) if (view.rig_camera or view.name) == rig_camera
        ]
        if near is None or len(rows) < 2:
            return self.exposures[rows[0]] if rows else None
        distances_m = torch.stack([(views[row].camera.position - near.position).norm() for row in rows])
        return (-3 * (distances_m + 0.01).log()).softmax(0) @ self.exposures[rows]

    def _renderer(self, device: str | None, refine: bool) -> SceneRenderer:
        where = choose_device(device)
        return SceneRenderer(self, where, Refiner.load().to(where) if refine else None)


def load(path: PathLike) -> Scene:
    """Open a result folder, or its `scene.safetensors`."""
    path = Path(path)
    return Scene(**vars(load_scene(path / SCENE_FILE if path.is_dir() else path)))
