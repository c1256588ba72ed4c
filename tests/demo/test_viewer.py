"""The viewer alone, served as plain files, against the renderer."""

import base64
import io
import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import torch
from PIL import Image
from playwright.sync_api import expect

import scube
from demo import palette, viewer_file
from demo.offline import VIEWER_FOLDER, viewer_page
from scube.core.camera import pose_from_angles
from scube.core.gaussians import Gaussians
from tests.scenes import make_scene, psnr, random_gaussians

pytestmark = pytest.mark.browser

WIDTH, HEIGHT = 480, 288
AGREEMENT_DB = 42
VIEWER = "(await import('viewer/main.js')).viewer"
LEANING_CAMERA = scube.Camera(160, 96, 130, 140, 70, 52, pose_from_angles((1, -1, 2), -160, -8, 6))
MARKUP_NAME = "<img src=x onerror=alert(1)>.jpg"


@pytest.fixture(scope="module")
def scene():
    """The street, and behind it a leaning third camera that faces overshooting, millimetre splats."""
    street = make_scene()
    specks = random_gaussians(3000, LEANING_CAMERA, size_px=1.0, depths_m=(0.1, 0.6))
    specks = replace(specks, colors=specks.colors * 1.4 - 0.2)
    views = (*street.capture.views, replace(street.capture.views[0], name=MARKUP_NAME, camera=LEANING_CAMERA))
    # The third photo is a dark one, so what it shows lies far past the first one's white.
    exposures = torch.cat([street.exposures, torch.tensor([[0.3, 0.25, 0.35]])])
    specks = replace(specks, colors=(specks.colors / exposures[2]).clamp(min=-0.2))
    changes = {
        "exposures": exposures,
        "gaussians": Gaussians.concatenate([street.gaussians, specks]),
        "capture": replace(street.capture, views=views),
    }
    return scube.Scene(**vars(street) | changes)


@pytest.fixture(scope="module")
def site(scene, tmp_path_factory):
    """The viewer, the scene in several parts, and its preview."""
    folder = shutil.copytree(VIEWER_FOLDER, tmp_path_factory.mktemp("site"), dirs_exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(viewer_file, "FIRST_PART_SPLATS", 2000)
        patch.setattr(viewer_file, "PART_SPLATS", 5000)
        (folder / "scene.splats").write_bytes(viewer_file.pack(scene, scene.lidar().sweep("hdl32")))
        patch.setattr(viewer_file, "PHONE_SPLATS", 8000)
        (folder / "budget.splats").write_bytes(viewer_file.pack(scene))
    preview = replace(scene, gaussians=scene.gaussians[scene.gaussians.seen])
    (folder / "preview.splats").write_bytes(viewer_file.pack(preview))
    return folder


class Files(SimpleHTTPRequestHandler):
    """Sends a scene's first part, and the rest once the server's `flowing` is set."""

    def copyfile(self, source, output):
        if self.path.endswith(".splats"):
            for _ in ("header", "first part"):
                output.write((length := source.read(4)) + source.read(int.from_bytes(length, "little")))
            self.server.flowing.wait(timeout=120)
        super().copyfile(source, output)


@pytest.fixture(scope="module")
def server(site):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=site)) as server:
        server.flowing = threading.Event()
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture
def address(server):
    server.flowing.set()
    return f"http://127.0.0.1:{server.server_port}/index.html#scene.splats"


@pytest.fixture
def viewer(page, address):
    page.emulate_media(reduced_motion="reduce")  # Jumps take one frame.
    page.goto(address)
    settle(page)
    return page


def settle(page):
    page.wait_for_selector("canvas[aria-busy=false]")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settle(page)


def drag(page, right_px, down_px, button="left"):
    page.mouse.move(200, 120)
    page.mouse.down(button=button)
    page.mouse.move(200 + right_px, 120 + down_px)
    page.mouse.up(button=button)


def decode(png):
    return torch.tensor(np.array(Image.open(png).convert("RGB"))) / 255


def picture(page):
    settle(page)
    return picture_now(page)


def picture_now(page):
    data_url = page.evaluate(f"async () => {VIEWER}.snapshot()")
    return decode(io.BytesIO(base64.b64decode(data_url.partition(",")[2])))


def state(page):
    settle(page)
    return page.evaluate(f"async () => {VIEWER}.controls.camera")


def camera(page):
    """The viewer's camera, while its lens is centred and no wider than the canvas."""
    pose = state(page)
    angles_deg = np.degrees([pose["yaw"], pose["pitch"], pose["roll"]])
    fx, fy = WIDTH * np.array(pose["focal"])
    return scube.Camera(
        WIDTH, HEIGHT, fx, fy, WIDTH / 2, HEIGHT / 2, pose_from_angles(tuple(pose["position"]), *angles_deg)
    )


def pivot(page):
    return camera(page).position + camera(page).forward * state(page)["pivotM"]


def photo_render(scene, index):
    return scene.render(scene.capture.views[index].camera.resized(WIDTH, HEIGHT), scene.exposures[index])


def test_opens_with_the_renderers_picture_of_the_first_photo(viewer, scene):
    assert psnr(picture(viewer), photo_render(scene, 0).image) > AGREEMENT_DB


def test_agrees_with_the_renderer_on_tiny_bright_splats_through_a_dark_leaning_off_centre_lens(viewer, scene):
    press(viewer, "Photo 3")
    assert psnr(picture(viewer), photo_render(scene, 2).image) > AGREEMENT_DB


def test_birds_eye_shows_the_whole_street_as_the_renderer_does(viewer, scene):
    press(viewer, "Bird's-eye")
    pixels, _ = camera(viewer).project(scene.voxels.centers_m)
    assert ((pixels > 0) & (pixels < torch.tensor([WIDTH, HEIGHT]))).all(dim=1).float().mean() > 0.95
    assert psnr(picture(viewer), scene.render(camera(viewer)).image) > AGREEMENT_DB


def test_midground_and_sky_fade_as_in_the_renderer_while_rising(viewer, scene):
    viewer.evaluate(
        f"async () => {{ const c = {VIEWER}.controls; c.flyTo({{...c.camera, position: [0, 0, 11]}}) }}"
    )
    assert psnr(picture(viewer), scene.render(camera(viewer)).image) > AGREEMENT_DB


def test_a_jump_passes_through_views_in_between(viewer):
    viewer.emulate_media(reduced_motion="no-preference")
    viewer.evaluate(f"""async () => {{
        const controls = {VIEWER}.controls;
        window.yaws = [];
        (function record() {{ yaws.push(controls.camera.yaw); requestAnimationFrame(record); }})();
    }}""")
    press(viewer, "Photo 2")
    yaws_deg = np.degrees(viewer.evaluate("yaws"))
    assert ((yaws_deg > 1) & (yaws_deg < 44)).any()
    assert np.degrees(state(viewer)["yaw"]) == pytest.approx(45)


@pytest.mark.parametrize(
    ("key", "direction"), [("w", (1, 0, 0)), ("ArrowDown", (-1, 0, 0)), ("a", (0, 1, 0)), ("e", (0, 0, 1))]
)
def test_keys_walk_level_however_the_camera_looks(viewer, key, direction):
    drag(viewer, 0, 60)
    before = camera(viewer).position
    viewer.keyboard.down(key)
    viewer.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    viewer.keyboard.up(key)
    step = camera(viewer).position - before
    assert (step / step.norm()).tolist() == pytest.approx(direction, abs=1e-3)


def test_dragging_on_foot_turns_on_the_spot_and_the_scene_follows_the_pointer(viewer):
    before = camera(viewer)
    drag(viewer, 40, 20)
    pixel, _ = camera(viewer).project(before.position + before.forward)
    assert pixel.tolist() == pytest.approx([WIDTH / 2 + 40, HEIGHT / 2 + 20], abs=1)
    assert torch.equal(camera(viewer).position, before.position)


def test_orbiting_and_zooming_keep_the_pivot_and_sliding_moves_it(viewer):
    press(viewer, "Orbit")
    start, center = camera(viewer).position, pivot(viewer)
    drag(viewer, 80, 40)
    _, left_m, up_m = camera(viewer).position - start
    assert left_m > 1 and up_m > 1

    viewer.mouse.wheel(0, -500)
    viewer.wait_for_timeout(200)
    assert (camera(viewer).position - center).norm() < 0.9 * (start - center).norm()
    assert torch.allclose(pivot(viewer), center, atol=1e-3)

    drag(viewer, 50, 0, button="right")
    assert (pivot(viewer) - center) @ camera(viewer).rotation[:, 0] < -0.5


def test_spreading_two_fingers_walks_forward(viewer):
    session = viewer.context.new_cdp_session(viewer)
    for kind, spread_px in [("touchStart", 30), ("touchMove", 60), ("touchMove", 90)]:
        fingers = [{"x": 240 + side * spread_px, "y": 120} for side in (-1, 1)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    forward_m, left_m, _ = camera(viewer).position
    assert forward_m > 5 and abs(left_m) < 0.5


def test_class_layer_paints_each_surface_in_the_colour_of_its_legend(viewer, scene):
    press(viewer, "Classes")
    expect(viewer.locator("#legend span")).to_have_text(palette.CLASS_NAMES)
    shown = picture(viewer) * 255
    places = {scube.Label.VEHICLE: (10, -3, 0.8), scube.Label.ROAD: (7, 0, 0), scube.Label.SKY: (10, 0, 4.5)}
    for label, point in places.items():
        x, y = camera(viewer).project(torch.tensor(point))[0].long()
        assert shown[y, x].tolist() == pytest.approx(scube.LABEL_COLORS[label], abs=12)


def test_imagined_layer_tints_only_what_no_photo_shows(viewer):
    press(viewer, "Bird's-eye")
    plain = picture(viewer)
    press(viewer, "Imagined")
    change = picture(viewer) - plain
    tinted = change.abs().amax(-1) > 0.1
    assert 0.002 < tinted.float().mean() < 0.2
    assert change[tinted][:, 2].mean() > 0.1


def test_depth_layer_matches_the_renderers_depth(viewer, scene):
    press(viewer, "Depth")
    expect(viewer.locator("#legend")).to_contain_text("128 m")
    frame = photo_render(scene, 0)
    painted = palette.paint_depth(frame.depth_m.numpy(), 1 - frame.alpha.numpy())
    assert (picture(viewer) * 255 - torch.tensor(painted)).abs().mean() < 3


def pixel_of(page, point):
    return camera(page).project(torch.tensor(point))[0].long().tolist()


def test_voxel_layer_shows_shaded_cubes_in_their_class_colours_with_the_nearest_in_front(viewer):
    press(viewer, "Voxels")
    expect(viewer.locator("#legend span")).to_have_text(palette.CLASS_NAMES[1:])
    shown = picture(viewer) * 255
    for label, point, light in [
        (scube.Label.VEHICLE, (10, -3, 1), 0.82),
        (scube.Label.ROAD, (7, 0.1, 0.2), 1),
    ]:
        x, y = pixel_of(viewer, point)
        assert (shown[y, x] / light).tolist() == pytest.approx(scube.LABEL_COLORS[label], abs=2)


def test_lidar_layer_lights_the_points_of_the_scan_and_nothing_else(viewer, scene):
    press(viewer, "Bird's-eye")
    press(viewer, "LiDAR")
    lit = picture(viewer).amax(-1) > 0.4
    pixels, depth_m = camera(viewer).project(scene.lidar().sweep("hdl32").points.float())
    columns, rows = pixels[camera(viewer).contains(pixels, depth_m)].long().T
    assert lit[rows, columns].float().mean() > 0.95
    assert torch.cdist(lit.nonzero().flip(1).float(), pixels[::3]).amin(1).quantile(0.99) < 3


def test_cameras_are_drawn_where_they_stood_from_a_step_behind(viewer, scene):
    press(viewer, "Cameras")
    marked = picture(viewer)
    press(viewer, "Cameras")
    drawn = (marked - picture(viewer)).abs().amax(-1) > 0.1
    assert 0.002 < drawn.float().mean() < 0.1
    for view in scene.capture.views:
        x, y = pixel_of(viewer, view.camera.position.tolist())
        assert drawn[y - 1 : y + 2, x - 1 : x + 2].any()


def test_two_clicks_measure_a_distance_and_neither_the_sky_nor_a_drag_counts(viewer):
    press(viewer, "Measure")
    viewer.mouse.click(240, 70)
    expect(viewer.locator("#measurement")).to_contain_text("Nothing is there")
    viewer.mouse.click(*pixel_of(viewer, (10, -3, 0.8)))
    drag(viewer, 20, 0)
    viewer.mouse.click(*pixel_of(viewer, (14, 6, 2)))
    about, metres, unit = viewer.locator("#measurement").inner_text().split()
    assert (about, float(metres), unit) == ("About", pytest.approx(9.92, rel=0.05), "m")


def test_the_scale_bar_shows_from_above_and_spans_its_length_on_the_ground(viewer):
    bar = viewer.locator("#scale")
    expect(bar).to_be_hidden()
    press(viewer, "Map")
    length_m = float(bar.inner_text().removesuffix(" m"))
    (left, _), (right, _) = (pixel_of(viewer, (15.0, y, 0)) for y in (length_m, 0))
    assert bar.bounding_box()["width"] == pytest.approx(right - left, abs=2)


def test_draws_the_whole_scene_from_the_first_part_and_then_sharpens_it(page, address, server, scene):
    server.flowing.clear()
    page.goto(address)
    expect(page.get_by_role("status")).to_be_hidden()
    early = torch.zeros(HEIGHT, WIDTH, 3)
    while early.max() == 0:  # Until the first sort returns.
        early = picture_now(page)
    server.flowing.set()
    frame = photo_render(scene, 0)
    assert psnr(early[frame.alpha > 0.9], frame.image[frame.alpha > 0.9]) > 15
    assert psnr(picture(page), frame.image) > AGREEMENT_DB


def test_a_phone_keeps_to_its_budget_and_still_shows_the_whole_scene(page, address, scene):
    page.goto(address.replace("scene.splats", "budget.splats"))
    assert psnr(picture(page), photo_render(scene, 0).image) > 20
    assert page.evaluate(f"async () => {VIEWER}.scene.splats.count") <= 8000 < len(scene.gaussians)


def test_the_full_scene_replaces_its_preview_and_keeps_the_camera(page, address, scene):
    page.emulate_media(reduced_motion="reduce")
    page.goto(address.replace("scene.splats", "preview.splats"))
    press(page, "Bird's-eye")
    before = state(page)
    expect(page.get_by_role("button", name="LiDAR")).to_be_hidden()
    page.goto(address)
    expect(page.get_by_role("button", name="LiDAR")).to_be_visible()
    assert state(page) == before
    assert psnr(picture(page), scene.render(camera(page)).image) > AGREEMENT_DB


def test_one_html_file_opens_offline(page, site, scene, tmp_path):
    file = tmp_path / "viewer.html"
    file.write_text(viewer_page((site / "scene.splats").read_bytes()), encoding="utf-8")
    page.context.set_offline(True)
    page.goto(file.as_uri())
    assert psnr(picture(page), photo_render(scene, 0).image) > AGREEMENT_DB


def test_says_so_when_the_scene_is_cut_off(page, address, site):
    (site / "cut.splats").write_bytes((site / "scene.splats").read_bytes()[:-100])
    page.goto(address.replace("scene.splats", "cut.splats"))
    expect(page.get_by_role("status")).to_contain_text("cut off")


def test_snapshot_saves_the_picture_without_the_buttons(viewer):
    with viewer.expect_download() as download:
        press(viewer, "Save a snapshot")
    assert torch.equal(decode(download.value.path()), picture(viewer))


def test_full_screen_goes_on_and_off(viewer):
    for state in ("document.fullscreenElement", "!document.fullscreenElement"):
        press(viewer, "Full screen")
        viewer.wait_for_function(state)


def test_photo_names_stay_text(viewer):
    expect(viewer.get_by_role("button", name="Photo 3")).to_have_attribute("title", MARKUP_NAME)
    expect(viewer.locator("img")).to_have_count(0)


def test_the_picture_comes_back_after_a_lost_context(viewer):
    before = picture(viewer)
    viewer.evaluate("""
        const gl = document.querySelector("canvas").getContext("webgl2");
        window.graphics = gl.getExtension("WEBGL_lose_context");
        graphics.loseContext();
    """)
    expect(viewer.get_by_role("status")).to_contain_text("graphics were reset")
    viewer.evaluate("graphics.restoreContext()")
    expect(viewer.get_by_role("status")).to_be_hidden()
    assert torch.equal(picture(viewer), before)


def test_says_so_without_webgl2(page, address):
    page.add_init_script("HTMLCanvasElement.prototype.getContext = () => null")
    page.goto(address)
    expect(page.get_by_role("status")).to_contain_text("needs WebGL2")


def test_says_so_when_the_scene_has_been_cleaned_up(page, address, faults):
    page.goto(f"{address}.gone")
    expect(page.get_by_role("status")).to_contain_text("no longer on the server")
    assert "404" in faults.pop()
