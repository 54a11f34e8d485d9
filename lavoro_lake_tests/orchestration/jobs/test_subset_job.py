"""A job holds its own tables, their checks and their inputs, and nothing else of the lake."""

import dagster as dg

from lavoro_lake.orchestration.assembly import assemble


def test_a_companys_job_knows_nothing_of_the_other_companies(lake):
    lake.configure(companies={name: {"system": "arquivo"} for name in "abc"})
    repository = assemble(lake.open().catalog).get_repository_def()
    repository.load_all_definitions()
    own, gold = (
        repository.get_job(name).asset_layer.asset_graph
        for name in ("b_arquivo", "fato_vendas_diarias")
    )
    keys = {
        dg.AssetKey([layer, "operacoes", "b_arquivo_pedidos"]) for layer in ("bronze", "silver")
    }
    checks = {check for check in repository.asset_graph.asset_check_keys if check.asset_key in keys}

    assert own.get_all_asset_keys() == own.executable_asset_keys == keys
    assert own.asset_check_keys == checks != set()
    assert {key.path[-1] for key in gold.executable_asset_keys} == {"fato_vendas_diarias"}
    assert len(gold.get_all_asset_keys()) == 4
