"""Personal data in a file's header stays out of the records and messages."""

import time_machine

from lavoro_lake_tests.lakes import ORDERS, ORDERS_HEADER, LakeFolder

DAY = "2026-01-01"
ORDER = f"P-1;{DAY};SP;Sementes;10,00;1;pago"


def run(path, header, row):
    lake = LakeFolder(path).configure()
    lake.write(f"entrada/{ORDERS}/{DAY}.csv", f"{header}\n{row}\n")
    with time_machine.travel("2026-01-02 12:00-03:00"):
        lake.run(ORDERS, DAY)
    return lake


def test_a_new_column_is_reported_masked_and_keeps_its_name_in_bronze(tmp_path):
    headings = "Contato ana@exemplo.com.br;CPF 529982247-25 do sócio;Nota Fiscal"
    lake = run(tmp_path, f"{ORDERS_HEADER};{headings}", f"{ORDER};x;y;z")

    audits = lake.sql("SELECT column_name, detail FROM ctl_dev.schema_audits ORDER BY 1")
    names = ["contato_•••", "cpf_•••_do_socio", "nota_fiscal"]
    assert audits == [(name, f"{name} is new, and is kept in bronze.") for name in names]
    checks = str(lake.sql("SELECT verificacoes FROM ctl_dev.execucao"))
    assert "nota_fiscal" in checks
    assert "ana_exemplo" not in checks and "529982247" not in checks
    opened = lake.open()
    bronze = next(table for table in opened.catalog.tables if table.layer == "bronze")
    (load,) = opened.bronze.loads(bronze)
    assert {"contato_ana_exemplo_com_br", "cpf_529982247_25_do_socio"} <= load.columns.keys()


def test_a_refused_header_is_not_cut_inside_an_address_or_a_cpf(tmp_path):
    long = "Contato do setor de compras"
    headings = f"{long} ana@exemplo.com.br;{long} 529.982.247-25"
    lake = run(tmp_path, f"pedido_id;{headings}", "P-1;x;y")

    ((message,),) = lake.sql("SELECT mensagem FROM ctl_dev.execucao WHERE camada = 'bronze'")
    assert f"'{long}', '{long}'." in message
