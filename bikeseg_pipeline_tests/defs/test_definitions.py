import re

import dagster as dg

from bikeseg_pipeline import catalog
from bikeseg_pipeline.defs.network import build_definitions
from bikeseg_pipeline.project import Project
from bikeseg_pipeline.warehouse.query import Query, query


def test_each_network_has_the_whole_graph(tmp_path):
    project = Project(tmp_path)
    project.add("gira")
    project.add("my-town", timezone="Asia/Tokyo")
    definitions = build_definitions(project, project.names())
    dg.Definitions.validate_loadable(definitions)
    graph = definitions.resolve_asset_graph()

    def ancestors(key):
        return {found for parent in graph.get(key).parent_keys for found in (parent, *ancestors(parent))}

    flows = [
        ["source_files", "raw_status", "status", "station_series", "enriched_series", "station_profiles"],
        ["station_profiles", "dtw_distances", "cluster_candidates", "station_segments"],
        ["weather", "enriched_series", "day_curves", "delta_sweep", "biclusters"],
        ["source_files", "raw_trips", "trips", "rider_features", "rider_segments"],
    ]
    for network in project.names():
        for flow in flows:
            keys = [dg.AssetKey([network, name]) for name in flow]
            assert all(key in ancestors(keys[-1]) for key in keys[:-1])
    assert all(graph.get(key).is_materializable for key in graph.get_all_asset_keys())
    partitioned = {key.path[1] for key in graph.get_all_asset_keys() if graph.get(key).is_partitioned}
    assert partitioned == {"station_series", "enriched_series"}
    assert definitions.resolve_schedule_def("my_town_nightly").execution_timezone == "Asia/Tokyo"
    assert definitions.resolve_job_def("gira_backfill").backfill_policy == dg.BackfillPolicy.single_run()


def test_every_complaint_names_only_columns_of_its_check(demo):
    with demo.warehouse.reading() as session:
        for check in (check for step in catalog.all_steps() for check in step.all_checks):
            known = dict(demo.as_run().settings) | {"checked": Query(f"FROM {check.table.name}")}
            failing = query(check.failing_rows)
            failing = failing.bind(**{name: known[name] for name in failing.parameters})
            columns = session.frame("FROM $failing LIMIT 0", failing=failing).columns
            assert set(re.findall(r"{(\w+)}", check.complaint)) <= set(columns), check.name
