"""The two views that give each day's status to SQL readers. Python reads the same ones."""

from lavoro_lake.records.ctl.schemas import DAY_COLUMNS, STATE_COLUMNS, Declared

VIEWS: Declared = {
    "ressalvas": (
        "Uma linha por ressalva em aberto e por tabela e dia que ela alcança.",
        {
            **DAY_COLUMNS,
            "codigo": ("STRING", "Tipo da ressalva, como DIVERGENTE ou VOLUME_ATIPICO."),
            "origem": ("STRING", "Tabela em que a ressalva surgiu, como camada_projeto.tabela."),
            "data_origem": ("DATE", "Dia em que a ressalva surgiu."),
            "entrada": ("STRING", "Em DESATUALIZADA, a tabela lida que mudou."),
            "empresa": ("STRING", "Empresa afetada; nula se a ressalva é do grupo todo."),
            "valor": ("NUMERIC", "Valor em dúvida na origem da ressalva, se conhecido."),
            "causa": ("STRING", "O que aconteceu, em uma frase."),
            "proximo_passo": ("STRING", "Comando que encerra a ressalva."),
            "repetida_flag": (
                "BOOL",
                "Vem do histórico, e uma ressalva igual de um dia anterior já alcança este dia.",
            ),
        },
    ),
    "publicacao": (
        "Situação atual de cada dia de cada tabela. Dia retido ou com falha mostra a última "
        "versão boa.",
        {
            **STATE_COLUMNS,
            "confiavel_flag": ("BOOL", "O dia está PUBLICADA e não tem ressalvas."),
            "ressalvas": ("STRING", "Códigos das ressalvas, separados por vírgula; nulo sem elas."),
        },
    ),
}
