"""The recipes of docs/hosting.md, from the files that it ships."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from nnplay.export import saved
from tests import live

HOSTING = live.ROOT / "hosting"
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
# What Debian's /etc/nginx/nginx.conf does for a site, with every path in the test's own folder.
MAIN_CONFIG = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    log_format routes "$nnplay_route $upstream_addr $status $request_method $uri";
    access_log routes.log routes;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    include site.conf;
}
"""


@pytest.fixture(scope="module")
def hosted_browser():
    with live.chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """nginx, its two replicas, and its log. Only the addresses differ from the shipped file."""
    if not NGINX:
        pytest.skip("nginx is not installed")
    folder = tmp_path_factory.mktemp("nginx")
    with ExitStack() as stack:
        replicas = [stack.enter_context(live.Server("--prefix", "nnplay")) for _ in range(2)]
        port, site = live.free_port(), (HOSTING / "nginx.conf").read_text()
        for shipped, ours in (
            ("listen 8080;", f"listen 127.0.0.1:{port};"),
            (":8501;", f":{replicas[0].port};"),
            (":8502;", f":{replicas[1].port};"),
        ):
            assert site.count(shipped) == 1
            site = site.replace(shipped, ours)
        (folder / "site.conf").write_text(site)
        (folder / f"{port}").write_text(MAIN_CONFIG)  # Server ends the command with the port
        proxy = live.Server(port=port, command=[NGINX, "-p", str(folder), "-c"])
        yield stack.enter_context(proxy), replicas, folder / "routes.log"


def replicas_by_visitor(log):
    found = {}
    for line in log.read_text().splitlines():
        route, replica, *_ = line.split()
        if replica != "-":
            found.setdefault(route, set()).add(replica)
    return found


def test_visitors_from_one_address_are_spread_and_stay(cluster, hosted_browser):
    proxy, replicas, log = cluster
    for _ in range(30):
        visitor = hosted_browser.new_context()
        for _ in range(3):
            assert visitor.request.get(f"{proxy.url}/nnplay/_stcore/health").text() == "ok"
        visitor.close()
    routes = replicas_by_visitor(log)
    assert len(routes) == 30
    assert all(len(used) == 1 for used in routes.values())
    assert set.union(*routes.values()) == {f"127.0.0.1:{each.port}" for each in replicas}


def test_training_download_and_upload_through_nginx(cluster, hosted_browser, tmp_path):
    proxy, _, log = cluster
    page, addresses, failures = live.new_page(hosted_browser), [], []
    page.on("request", lambda request: addresses.append(request.url))
    page.on("websocket", lambda socket: addresses.append(socket.url))
    page.on("pageerror", lambda error: failures.append(error))
    before = replicas_by_visitor(log)

    page.goto(f"{proxy.url}/nnplay/xor?preset=xor&seed=7&steps=300")
    trained = live.finished(page)
    live.open_view(page, "Take home")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save this run").click()
    file = tmp_path / download.value.suggested_filename
    download.value.save_as(file)
    recording = saved.load(file.read_bytes())
    assert (recording.spec.seed, recording.frames[-1].step) == (7, 300)

    page.locator("input[type=file]").set_input_files(file)
    live.finished(page, other_than=trained)
    page.close()

    assert not failures
    assert " 204 PUT /nnplay/_stcore/upload_file/" in log.read_text()
    (used,) = [used for route, used in replicas_by_visitor(log).items() if route not in before]
    assert len(used) == 1
    asked = [urlsplit(each) for each in addresses if not each.startswith(("data:", "blob:"))]
    assert {each.netloc for each in asked} == {f"127.0.0.1:{proxy.port}"}
    assert [each.path for each in asked if not each.path.startswith("/nnplay/")] == []


@pytest.mark.parametrize("prefix, healthy", [("/nnplay/", True), ("elsewhere", False)])
def test_the_containers_health_check(cluster, prefix, healthy):
    settings = {
        "STREAMLIT_SERVER_PORT": str(cluster[1][0].port),
        "STREAMLIT_SERVER_BASE_URL_PATH": prefix,
    }
    check = subprocess.run([sys.executable, HOSTING / "health.py"], env=os.environ | settings)
    assert (check.returncode == 0) == healthy


def test_a_cold_deep_link_through_the_plain_script(hosted_browser):
    # -P keeps the current folder off the path, as the `streamlit` command does.
    command = [sys.executable, "-P", "-m", "streamlit", "run", "hosting/cloud_app.py"]
    with live.Server(command=[*command, "--server.address=127.0.0.1", "--server.port"]) as server:
        page = live.new_page(hosted_browser)
        page.goto(f"{server.url}/xor?preset=xor&hidden=7&steps=100")
        live.finished(page)
        thumb = live.slider(page, "Hidden nodes").get_by_test_id("stSliderThumbValue")
        assert thumb.inner_text() == "7"
        assert page.title() == "XOR · nnplay"  # so the shell ran, and not the page alone
        page.close()
