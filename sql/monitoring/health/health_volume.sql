SELECT * EXCEPT (filiais, marcas)
FROM {{ ctl('medicoes') }}
WHERE data_particao BETWEEN {{ first }} AND {{ last }}
QUALIFY ROW_NUMBER() OVER (
  PARTITION BY camada, projeto, tabela, data_particao ORDER BY sequencia DESC
) = 1
ORDER BY data_particao
