"""The daily series over `ctl.execucao`, and the summary into which its old attempts go."""

from lavoro_lake.records.ctl.schemas import DAY_COLUMNS, Columns, Declared

SUMMARY = "execucao_resumo"

_TOTALS: Columns = {
    "tentativas": ("INT64", "Tentativas de publicação."),
    "publicacoes": ("INT64", "Tentativas que terminaram em PUBLICADA ou PARCIAL."),
    "retencoes": ("INT64", "Tentativas que terminaram em RETIDA."),
    "falhas": ("INT64", "Tentativas que terminaram em FALHA."),
    "duracao_segundos": ("NUMERIC", "Tempo de processamento de todas as tentativas."),
    "bytes_processados": ("INT64", "Bytes cobrados no BigQuery; no DuckDB, os lidos da bronze."),
    "primeira_tentativa_em": ("TIMESTAMP", "Início da primeira tentativa."),
    "primeira_publicacao_em": ("TIMESTAMP", "Quando o dia, já encerrado, ficou consultável."),
}
_RUN_DAY: Columns = {"data_execucao": ("DATE", "Dia em que a carga rodou, no fuso do lake.")}
_INDICATORS: Columns = {
    **DAY_COLUMNS,
    "situacao": ("STRING", "PUBLICADA, PARCIAL, RETIDA ou FALHA, pela última tentativa."),
    "agendada_em": ("TIMESTAMP", "Horário agendado para a carga do dia."),
    "primeira_publicacao_em": _TOTALS["primeira_publicacao_em"],
    "atraso_horas": ("FLOAT64", "Atualidade: do fim do dia até ele ficar consultável."),
    "atraso_agendado_horas": ("FLOAT64", "Atualidade: do horário agendado até ficar consultável."),
    "carga_historica_flag": ("BOOL", "O dia venceu antes de a tabela ter a sua primeira carga."),
    "data_ultimo_movimento": ("DATE", "Para o negócio: último dia, até este, com linhas visíveis."),
    "linhas_origem": ("INT64", "Linhas na origem, ou na camada anterior, pela última contagem."),
    "linhas_recebidas": ("INT64", "Linhas de que a versão publicada dá conta."),
    "completude_percentual": ("FLOAT64", "Completude: linhas recebidas sobre as da origem."),
    "linhas_alteradas": ("INT64", "Linhas que a reconciliação viu mudar na origem desde a carga."),
    "valor_origem": ("NUMERIC", "Soma do valor principal na origem, pela última contagem."),
    "valor_recebido": ("NUMERIC", "Valor de que a versão publicada dá conta."),
    "linhas_publicadas": ("INT64", "Linhas visíveis; nulo se o dia nunca foi publicado."),
    "valor_publicado": ("NUMERIC", "Para o negócio: valor do dia; nulo se nada foi recebido."),
    "valor_media_4_semanas": ("NUMERIC", "Média do mesmo dia da semana nas quatro anteriores."),
    "valor_desvio_percentual": ("FLOAT64", "Valor do dia contra essa média."),
    "linhas_rejeitadas": ("INT64", "Linhas que quebraram uma regra, ou duplicatas."),
    "linhas_filtradas": ("INT64", "Linhas fora do escopo; não contam contra a qualidade."),
    "valor_rejeitado": ("NUMERIC", "Soma do valor principal das linhas rejeitadas."),
    "rejeicao_percentual": ("FLOAT64", "Qualidade: rejeitadas sobre as linhas não filtradas."),
    "campos_sem_classificacao": (
        "INT64",
        "Para o negócio: campos vazios que receberam um valor padrão, como SEM CATEGORIA.",
    ),
    "tentativas": _TOTALS["tentativas"],
    "duracao_segundos": _TOTALS["duracao_segundos"],
    "bytes_processados": _TOTALS["bytes_processados"],
    "custo": ("NUMERIC", "Bytes ao preço de telemetry.price_per_tib; nulo no DuckDB."),
    "execucao_id": ("STRING", "Transação que fez a última contagem."),
}


def _like(columns: Columns, *names: str) -> Columns:
    return {name: columns[name] for name in names}


TABLES: Declared = {
    SUMMARY: (
        "Totais das tentativas antigas e já superadas, que a retenção tirou de execucao.",
        {
            **DAY_COLUMNS,
            "grao": ("STRING", "HORA ou, nas mais antigas, DIA."),
            "periodo_em": ("TIMESTAMP", "Início da hora ou do dia em que as tentativas acabaram."),
            **_TOTALS,
        },
    )
}

VIEWS: Declared = {
    "execucao_diaria": (
        "Totais de todas as tentativas, detalhadas ou resumidas, por dia de execução.",
        {**DAY_COLUMNS, **_RUN_DAY, **_TOTALS},
    ),
    "indicadores": (
        "Atualidade, completude, qualidade e custo de cada dia de cada tabela, e a leitura que o "
        "negócio faz de cada um.",
        _INDICATORS,
    ),
    "indicadores_projeto": (
        "Os indicadores por projeto, camada e dia. O atraso é o da última tabela a ficar pronta.",
        {
            **_like(DAY_COLUMNS, "camada", "projeto", "data_particao"),
            "tabelas": ("INT64", "Tabelas com alguma tentativa no dia."),
            "tabelas_publicadas": ("INT64", "Tabelas publicadas por inteiro."),
            **_like(_INDICATORS, "atraso_horas", "atraso_agendado_horas", "linhas_origem"),
            **_like(_INDICATORS, "linhas_recebidas", "completude_percentual", "linhas_rejeitadas"),
            **_like(_INDICATORS, "rejeicao_percentual", "campos_sem_classificacao"),
            **_like(_INDICATORS, "duracao_segundos", "bytes_processados", "custo"),
        },
    ),
    "rejeicoes": (
        "Linhas rejeitadas por tabela, dia e motivo, pela última contagem de cada dia.",
        {
            **DAY_COLUMNS,
            "motivo": ("STRING", "Regra que rejeitou as linhas."),
            "linhas": _INDICATORS["linhas_rejeitadas"],
            "valor": _INDICATORS["valor_rejeitado"],
        },
    ),
    "custos": (
        "O que cada tabela gastou em cada dia de execução, atribuído ao seu projeto.",
        {
            **_like(DAY_COLUMNS, "camada", "projeto", "tabela"),
            **_RUN_DAY,
            **_like(_TOTALS, "tentativas", "publicacoes", "duracao_segundos", "bytes_processados"),
            "custo": _INDICATORS["custo"],
            "custo_por_publicacao": ("NUMERIC", "Para o negócio: custo de cada dia publicado."),
        },
    ),
}
