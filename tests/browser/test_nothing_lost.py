import psutil
from playwright.sync_api import expect

from llp_app.run_folder import Run
from llp_app.workspace import LOCAL_OWNER, Workspace
from llp_core.simulation import Simulation
from tests.browser.driving import (
    Server,
    click,
    download,
    go_to,
    new_page,
    open_tab,
    press_train,
    see_results,
    upload,
)
from tests.plates import read_text, small_plate, write_plate
from tests.workspaces import ENDLESS, ending, open_plate, processes_of, wait_until


def test_the_app_listens_on_loopback_only(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}


def test_a_fit_outlives_the_server(home, tmp_path, server, browser):
    workspace, _ = open_plate(tmp_path)
    page = new_page(browser)
    page.goto(f"{server.url}/train")
    press_train(page)
    (job,) = wait_until(workspace.jobs)
    wait_until(lambda: processes_of(job))
    server.kill()
    assert not job.result.exists()
    assert ending(job).state == "done"
    server.start()
    page.goto(f"{server.url}/results")
    assert len(read_text(download(page, "cells.csv"))) == 360
    page.context.close()


def test_a_killed_worker_shows_as_failed_and_a_restarted_one_can_be_cancelled(page, tmp_path):
    workspace, _ = open_plate(tmp_path, models=ENDLESS)
    page.reload()
    go_to(page, "Train")
    press_train(page)
    (job,) = wait_until(workspace.jobs)
    wait_until(lambda: processes_of(job, "worker"))[0].kill()
    expect(page.get_by_text("Failed. The worker was ended from outside")).to_be_visible()
    page.get_by_role("button", name="Start again").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled.")).to_be_visible()
    wait_until(lambda: not processes_of(job))


def test_an_import_that_the_server_dies_under_says_so_and_can_be_repeated(page, server, tmp_path):
    Simulation(n_wells=96, cells_per_well=900, n_features=200).write_csv(tmp_path / "large.csv")
    workspace = Workspace.of(LOCAL_OWNER)

    def open_from_disk():
        open_tab(page, "Open from disk")
        page.get_by_label("Path of a file").fill(str(tmp_path / "large.csv"))
        page.keyboard.press("Enter")

    open_from_disk()
    wait_until(lambda: list(workspace.folder.glob("incoming/*/name.txt")))
    server.kill()
    assert workspace.dataset_ids() == []
    server.start()
    notice = page.get_by_text("Reading large.csv was interrupted")
    for _ in range(2):
        page.reload()
        expect(notice).to_be_visible()
    open_from_disk()
    expect(page.get_by_role("button", name="Next: proportions")).to_be_visible()
    expect(notice).to_have_count(0)


def test_five_sessions_train_at_once_and_each_gets_its_run(home, tmp_path, server, browser):
    workspace, _ = open_plate(tmp_path)
    pages = [new_page(browser) for _ in range(5)]
    for page in pages:
        page.goto(f"{server.url}/train")
        expect(page.get_by_text("Expert settings")).to_be_visible()
    for page in pages:
        press_train(page)
    for page in pages:
        see_results(page)
        page.context.close()
    jobs = workspace.jobs()
    assert [Run(job.result).summary.verdict for job in jobs] == ["supported"] * 5
    assert len({job.description.title for job in jobs}) == 5


def test_one_visitor_to_a_shared_server_cannot_reach_anothers_data(home, tmp_path, browser):
    cells_file, _ = write_plate(tmp_path / "private", *small_plate())
    (tmp_path / "data").mkdir()
    with Server(CYTOLLP_SHARED="1", CYTOLLP_DATA=str(tmp_path / "data")) as server:
        owner, stranger = new_page(browser), new_page(browser)
        owner.goto(server.url)
        upload(owner, "Cell table", cells_file)
        expect(owner.get_by_text("Open: plate.csv")).to_be_visible()
        (stored,) = home.glob("workspaces/*/datasets/*")

        stranger.goto(f"{server.url}/storage?dataset_id={stored.name}&workspace={stored.parents[1].name}")
        expect(stranger.get_by_text("Nothing is stored yet.")).to_be_visible()
        click(stranger, "Open your cells")
        expect(stranger.get_by_text("opened before")).to_have_count(0)
        open_tab(stranger, "Open from disk")
        for path in (stored / "data" / "text.parquet", cells_file):
            stranger.get_by_label("Path of a file").fill(str(path))
            stranger.keyboard.press("Enter")
            expect(stranger.get_by_text(f"{path.name} is outside")).to_be_visible()

        server.kill()
        server.start()
        owner.goto(f"{server.url}/storage")
        expect(owner.get_by_test_id("stMain").get_by_text("plate.csv")).to_be_visible()
        for page in (owner, stranger):
            page.context.close()
