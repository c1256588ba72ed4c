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
from demo.markup import VIEWER_FOLDER
from scube.core.camera import pose_from_angles
from scube.core.gaussians import Gaussians
from tests.scenes import make_scene, psnr, random_gaussians

pytestmark = pytest.mark.browser

WIDTH, HEIGHT = 480, 288
AGREEMENT_DB = 42
VIEWER = "(await import('./main.js')).viewer"
LEANING_CAMERA = scube.Camera(160, 96, 130, 140, 70, 52, pose_from_angles((1, -1, 2), -160, -8, 6))
MARKUP_NAME = "<img src=x onerror=alert(1)>.jpg"


@pytest.fixture(scope="module")
def scene():
    """The street, and behind it a leaning third camera that faces overshooting, millimetre splats."""
    street = make_scene()
    specks = random_gaussians(3000, LEANING_CAMERA, size_px=1.0, depths_m=(0.1, 0.6))
    specks = replace(specks, colors=specks.colors * 1.4 - 0.2)
    views = (*street.capture.views, replace(street.capture.views[0], name=MARKUP_NAME, camera=LEANING_CAMERA))
    changes = {
        "gaussians": Gaussians.concatenate([street.gaussians, specks]),
        "capture": replace(street.capture, views=views),
    }
    return scube.Scene(**vars(street) | changes)


@pytest.fixture(scope="module")
def address(scene, tmp_path_factory):
    folder = shutil.copytree(VIEWER_FOLDER, tmp_path_factory.mktemp("site"), dirs_exist_ok=True)
    (folder / "scene.splats").write_bytes(viewer_file.pack(scene))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/index.html?scene=scene.splats"
        server.shutdown()


@pytest.fixture
def viewer(page, address):
    page.emulate_media(reduced_motion="reduce")  # Jumps take one frame.
    page.goto(address)
    settle(page)
    return page


def settle(page):
    page.wait_for_selector("canvas[aria-busy=false]")


def press(page, name):
    page.get_by_role("button", name=name).click()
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
    return scene.render(scene.capture.views[index].camera.resized(WIDTH, HEIGHT))


def test_opens_with_the_renderers_picture_of_the_first_photo(viewer, scene):
    assert psnr(picture(viewer), photo_render(scene, 0).image) > AGREEMENT_DB


def test_agrees_with_the_renderer_on_tiny_splats_through_a_leaning_off_centre_lens(viewer, scene):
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
