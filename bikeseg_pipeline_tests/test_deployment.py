import ast
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
SERVICES = COMPOSE["services"]


def test_only_the_ui_and_the_reports_are_published_and_only_on_loopback():
    published = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    assert list(published) == ["webserver", "reports"]
    assert all(port.startswith("127.0.0.1:") for ports in published.values() for port in ports)
    assert all(volume["read_only"] for volume in SERVICES["reports"]["volumes"])


@pytest.mark.parametrize("name", SERVICES)
def test_a_service_has_no_privilege_and_no_secret(name):
    service = SERVICES[name]
    assert service["image"] == SERVICES["setup"]["image"]
    assert re.fullmatch(r"\$\{\w+:-[1-9]\d*\}:\$\{\w+:-[1-9]\d*\}", service["user"])
    assert service["cap_drop"] == ["ALL"]
    assert not service.keys() & {"privileged", "cap_add", "network_mode", "pid", "devices"}
    assert "docker.sock" not in str(service)
    assert not re.search(r"(?i)(key|password|token|secret)(=|': )", str(service.get("environment")))
    if name != "setup":
        assert service["healthcheck"]["test"]
        assert service["depends_on"]["setup"]["condition"] == "service_completed_successfully"


@pytest.mark.parametrize("name", ["dask-scheduler", "dask-worker"])
def test_dask_is_optional_and_shut_in(name):
    service = SERVICES[name]
    assert service["profiles"] == ["dask"]
    assert "volumes" not in service
    assert all(COMPOSE["networks"][network]["internal"] for network in service["networks"])
    assert set(service["networks"]) <= set(SERVICES["daemon"]["networks"])


def test_the_image_pins_every_dependency_within_its_bounds():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = {}
    for line in (ROOT / "docker-requirements.txt").read_text().splitlines()[1:]:
        pin = Requirement(line)
        (specifier,) = pin.specifier
        assert specifier.operator == "=="
        pins[canonicalize_name(pin.name)] = specifier.version
    for needed in map(Requirement, project["dependencies"] + project["optional-dependencies"]["dask"]):
        assert pins[canonicalize_name(needed.name)] in needed.specifier
    dockerfile = (ROOT / "Dockerfile").read_text()
    assert re.search(r"(?m)^FROM python:\d+\.\d+\.\d+-", dockerfile)
    assert re.findall(r"(?m)^USER (.*)", dockerfile)[-1] == "1000"


def test_scikit_fda_is_used_without_fdasrsf_which_the_image_lacks():
    imports = [
        f"from {node.module} import {alias.name}"
        for path in (ROOT / "bikeseg_pipeline").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("skfda")
        for alias in node.names
    ]
    assert imports
    program = "\n".join(["import sys; sys.modules['fdasrsf'] = None", *imports])
    subprocess.run([sys.executable, "-c", program], check=True)


def test_setup_makes_the_databases_in_a_folder_without_networks(tmp_path):
    command = [sys.executable, *SERVICES["setup"]["command"][1:]]
    subprocess.run(command, env=os.environ | {"BIKESEG_DATA": str(tmp_path)}, check=True)
    assert {path.name for path in tmp_path.rglob("*.db")} >= {"runs.db", "index.db", "schedules.db"}
