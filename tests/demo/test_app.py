"""The real app, as visitors meet it in a browser."""

import json
import re
import threading
import zipfile
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import scube
from demo import events
from scube.render import paths
from tests.demo.waiting import eventually


@pytest.fixture
def app(page, address):
    page.set_viewport_size({"width": 720, "height": 480})
    page.goto(address)
    return page


@pytest.fixture
def no_video(monkeypatch):
    """Skips the slowest step, which then fails as a full disk would."""

    def refuse(*_, **__):
        raise scube.ScubeError("There is no room for the video.")

    monkeypatch.setattr(scube.Scene, "save_video", refuse)


def build(page, files):
    page.locator("input[type=file]").first.set_input_files(files)
    expect(page.locator(".file-preview tr").first).to_be_visible()
    page.get_by_role("button", name="Build the scene").click()


def expect_scene(page):
    page.locator(".stage iframe").scroll_into_view_if_needed()
    expect(page.frame_locator(".stage iframe").locator("#picture")).to_have_attribute("aria-busy", "false")


def download_everything(page):
    """A click can miss, or come too soon, while the results are still taking their places."""
    downloads = []
    page.on("download", lambda download: downloads.append(download))

    def click():
        page.get_by_text("Download everything").click()
        page.wait_for_timeout(1000)
        return downloads

    eventually(click)
    return downloads[0].path()


@pytest.mark.browser
def test_photos_become_a_scene_a_video_and_downloads(app, photos):
    build(app, photos)
    expect_scene(app)
    expect(app.locator(".assumptions li").first).to_be_visible()
    expect(app.locator("#pictures img")).to_have_count(4 * len(photos))
    expect(app.locator(".plan .wedge")).to_have_count(len(photos))
    expect(app.locator("#status")).to_contain_text("Done")
    app.wait_for_function("document.querySelector('video').duration > 0")

    with app.expect_download() as single:
        app.locator("#downloads a[download='scene.ply']").click()
    with zipfile.ZipFile(download_everything(app)) as archive:
        assert {"scene.safetensors", "birds_eye.mp4", "viewer.html", "lidar.bin"} <= set(archive.namelist())
        assert archive.read("scene.ply") == single.value.path().read_bytes()


@pytest.mark.browser
def test_a_prompt_becomes_pictures_and_those_a_scene_and_downloads(app, few_steps, no_video, monkeypatch):
    drawings, draw = [], scube.draw
    monkeypatch.setattr(
        scube, "draw", lambda *prompt, **options: drawings.append(draw(*prompt, **options)) or drawings[-1]
    )
    generate = scube.generate

    def generate_thinly(drawing, **options):
        """Software WebGL would take minutes over the whole scene."""
        scene = generate(drawing, quality="preview")
        return replace(scene, gaussians=scene.gaussians[::50])

    monkeypatch.setattr(scube, "generate", generate_thinly)
    app.get_by_role("tab", name="Text").click()
    app.get_by_role("button", name="Generate the scene").click()
    expect(app.get_by_role("alert")).to_contain_text("The prompt is empty")

    app.get_by_label("Describe a street").fill("a <b>snowy</b> avenue")
    app.get_by_role("button", name="New pictures only").click()
    expect(app.locator("#status")).to_contain_text("from these pictures")
    expect(app.locator("#views img")).to_have_count(3)
    expect(app.locator("#views-section")).to_contain_text("The built-in model stood in")

    app.get_by_role("button", name="Generate the scene").click()
    expect(app.get_by_role("alert")).to_contain_text("no room for the video")
    expect_scene(app)
    with zipfile.ZipFile(download_everything(app)) as archive:
        report = json.loads(archive.read("report.json"))
        assert {"scene.ply", *scube.DRAWN_VIEWS} <= set(archive.namelist())
    (drawing,) = drawings
    assert (report["prompt"], report["seed"]) == ("a <b>snowy</b> avenue", drawing.wish.seed)


@pytest.mark.browser
def test_an_example_prompt_starts_at_one_click_and_shows_the_size_of_a_download(app, monkeypatch):
    prompts = []

    def refuse(prompt, downloading, **options):
        prompts.append(prompt)
        downloading(10**9, 26 * 10**8)
        may_go_on.wait(timeout=120)
        raise scube.ScubeError("No pictures today.")

    may_go_on = threading.Event()
    monkeypatch.setattr(scube, "draw", refuse)
    app.get_by_role("tab", name="Text").click()
    app.get_by_role("button", name="a country road in autumn").click()
    expect(app.locator("#status [aria-current]")).to_have_text("Downloading 2.6 GB")
    may_go_on.set()
    expect(app.get_by_role("alert")).to_have_text("No pictures today.")
    assert prompts == ["a country road in autumn"]


@pytest.mark.browser
def test_a_saved_scene_opens_again_with_its_text_as_text_and_outlives_a_failed_video(
    app, street, tmp_path, no_video
):
    sentence = "<b>x</b> and **y**.jpg were left out."
    views = tuple(replace(view, name=f"<b>{view.name}</b>") for view in street.capture.views)
    capture = replace(street.capture, views=views, assumptions=(sentence,))
    replace(street, capture=capture).save(tmp_path / "out", video=False)
    build(app, tmp_path / "out" / "scene.safetensors")
    expect(app.get_by_role("alert")).to_have_text("There is no room for the video.")
    expect_scene(app)
    expect(app.locator(".assumptions li")).to_have_text([sentence])
    expect(app.locator(".cameras td").first).to_have_text("1. <b>front.jpg</b>")
    expect(app.locator(".plan title").first).to_have_text("<b>front.jpg</b>")
    expect(app.get_by_text("Download everything")).to_be_visible()


@pytest.mark.browser
def test_an_example_is_one_click_from_a_scene_every_time(app, calls, no_video):
    for count in (1, 2):
        app.locator("#examples img").first.click()
        eventually(lambda count=count: len(calls) == count)
        expect(app.get_by_role("alert")).to_be_visible()
        expect_scene(app)
    files, options = calls[0]
    assert files and all(file.is_file() for file in files)
    assert options["confined"] and options["rig"] is options["fov"] is options["camera_height"] is None


@pytest.mark.browser
def test_the_preview_can_be_walked_in_before_the_full_scene_replaces_it(
    app, photos, street, monkeypatch, no_video
):
    may_go_on = threading.Event()

    def reconstruct_slowly(files, preview, **options):
        preview(replace(street, gaussians=street.gaussians[street.gaussians.seen]))
        may_go_on.wait(timeout=120)
        return street

    monkeypatch.setattr(scube, "reconstruct", reconstruct_slowly)
    build(app, photos)
    expect_scene(app)
    expect(app.locator(".badge")).to_be_visible()
    viewer = app.frame_locator(".stage iframe")
    viewer.get_by_role("button", name="Photo 2").click()
    may_go_on.set()
    expect(viewer.get_by_role("button", name="LiDAR")).to_be_visible()
    expect(app.locator(".badge")).to_be_hidden()
    expect(viewer.get_by_role("button", name="Photo 2")).to_have_attribute("aria-pressed", "true")


@pytest.mark.browser
def test_field_of_view_height_order_and_quality_can_be_corrected(app, photos, calls, no_video):
    build(app, photos)
    expect(app.get_by_role("alert")).to_be_visible()
    app.get_by_role("button", name="Correct the cameras").click()
    app.get_by_label("Field of view").fill("72")
    app.get_by_label("Camera height").fill("2.5")
    app.get_by_label("Preview", exact=True).check()
    rows = app.locator("#upload .file-preview tr")

    def drag_up():
        """A drag misses while the page is still scrolling to the settings."""
        rows.filter(has_text="right").drag_to(rows.filter(has_text="left"), target_position={"x": 40, "y": 2})
        return "right" in rows.first.inner_text()

    eventually(drag_up)
    app.get_by_role("button", name="Build with these settings").click()
    eventually(lambda: len(calls) == 2)
    expect(app.get_by_role("alert")).to_be_visible()
    files, options = calls[1]
    assert [file.name for file in files] == ["right.png", "left.jpg"]
    assert (options["fov"], options["camera_height"], options["quality"]) == (72, 2.5, "preview")


@pytest.mark.browser
def test_other_videos_and_the_mesh_are_made_on_request_and_join_the_zip(app, photos, calls):
    build(app, photos)
    expect(app.locator("#status p")).to_be_visible()
    app.get_by_label("Drive-through").check()
    app.get_by_role("button", name="Render this video").click()
    expect(app.locator("video")).to_have_attribute("src", re.compile("drive.mp4"))
    app.get_by_role("button", name="Add a labelled mesh").click()
    expect(app.locator("#downloads a[download='voxels.glb']")).to_be_visible()
    expect(app.get_by_role("textbox", name="Textbox")).to_have_count(0)
    app.get_by_role("button", name="Add a refined snapshot").click()
    expect(app.locator("#downloads a[download='snapshot.png']")).to_be_visible()
    app.get_by_label("Bird's-eye").check()
    expect(app.locator("video")).to_have_attribute("src", re.compile("birds_eye.mp4"))
    with zipfile.ZipFile(download_everything(app)) as archive:
        assert {"scene.ply", "birds_eye.mp4", "drive.mp4", "voxels.glb"} <= set(archive.namelist())
    assert len(calls) == 1


@pytest.mark.browser
def test_an_edit_replaces_the_scene_and_its_files(app, photos, calls, no_video, monkeypatch):
    edited, edit = [], scube.edit
    monkeypatch.setattr(
        scube, "edit", lambda *scene, **changes: edited.append(edit(*scene, **changes)) or edited[0]
    )
    build(app, photos)
    expect(app.locator("#status")).to_contain_text("no room")
    app.get_by_text("Edit the scene").click()

    def apply():
        """Gradio resets a field that is filled in while it is still being mounted."""
        app.get_by_label("x to").fill("12")
        app.get_by_role("button", name="Apply the edits").click()
        app.wait_for_timeout(1500)
        return edited

    eventually(apply)
    assert 10 < edited[0].gaussians.means_m[:, 0].max() <= 12
    expect(app.get_by_role("button", name="Apply the edits")).to_be_enabled()


@pytest.mark.browser
def test_cancel_stops_a_video_midway_and_keeps_the_scene(app, photos, calls, monkeypatch, job_folders):
    monkeypatch.setattr(paths, "FRAMES", 1000)
    monkeypatch.setattr(events, "PROGRESS_STEP", 0.005)
    build(app, photos)
    expect(app.locator("#status [aria-current]")).to_have_text("Rendering video")
    app.get_by_role("button", name="Cancel").click()
    expect(app.locator("#status")).to_have_text("Stopped.")
    eventually(lambda: not job_folders())
    expect_scene(app)
    expect(app.get_by_role("button", name="Render this video")).to_be_enabled()


@pytest.mark.browser
def test_the_page_fills_a_phone_and_does_not_scroll_sideways(app):
    app.set_viewport_size({"width": 360, "height": 640})
    assert app.locator(".stage").bounding_box()["width"] > 330
    assert app.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.browser
def test_a_bad_file_gets_one_sentence_that_names_it(app, tmp_path):
    broken = tmp_path / "holiday.jpg"
    broken.write_text("not a photo")
    build(app, broken)
    expect(app.get_by_role("alert")).to_contain_text("holiday.jpg")
    expect(app.get_by_role("button", name="Build the scene")).to_be_visible()
    assert "Traceback" not in app.content()


@pytest.mark.browser
def test_cancel_stops_the_job_at_its_next_stage_and_deletes_its_files(app, photos, monkeypatch, job_folders):
    may_go_on = threading.Event()
    stages_run = []

    def reconstruct_slowly(files, progress, **options):
        for stage in scube.STAGES:
            progress(stage)
            stages_run.append(stage)
            may_go_on.wait(timeout=60)

    monkeypatch.setattr(scube, "reconstruct", reconstruct_slowly)
    build(app, photos)
    expect(app.locator("#status [aria-current]")).to_have_text("Reading photos")
    assert job_folders()
    with app.expect_response("**/cancel"):
        app.get_by_role("button", name="Cancel").click()
    expect(app.locator("#status")).to_have_text("Stopped.")
    may_go_on.set()
    eventually(lambda: not job_folders())
    assert stages_run == [scube.STAGES[0]]
