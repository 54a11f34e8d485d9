-- What ../protheus.sql leaves out: masters that are not shared, taxes, and more CFOPs.
CREATE TABLE SF4020 (F4_FILIAL TEXT, F4_CODIGO TEXT, F4_DUPLIC TEXT, D_E_L_E_T_ TEXT DEFAULT ' ', R_E_C_N_O_ INTEGER PRIMARY KEY);
INSERT INTO SF4020 (F4_FILIAL, F4_CODIGO, F4_DUPLIC) VALUES
  ('01  ', '501', 'S'), ('02  ', '501', 'S'), ('01  ', '502', 'S'), ('02  ', '502', 'N'), ('01  ', '101', 'S');
CREATE TABLE SD2020 (D2_FILIAL TEXT, D2_DOC TEXT, D2_SERIE TEXT DEFAULT '1  ', D2_CLIENTE TEXT, D2_LOJA TEXT DEFAULT '01',
  D2_ITEM TEXT DEFAULT '01', D2_COD TEXT DEFAULT 'P1   ', D2_TIPO TEXT DEFAULT 'N', D2_TES TEXT, D2_CF TEXT,
  D2_EMISSAO TEXT DEFAULT '20260302', D2_QUANT FLOAT DEFAULT 1, D2_TOTAL FLOAT, D2_VALICM FLOAT DEFAULT 0,
  D2_VALIMP5 FLOAT DEFAULT 0, D2_VALIMP6 FLOAT DEFAULT 0, D_E_L_E_T_ TEXT DEFAULT ' ', R_E_C_N_O_ INTEGER PRIMARY KEY);
INSERT INTO SD2020 (D2_FILIAL, D2_DOC, D2_CLIENTE, D2_TES, D2_CF, D2_TOTAL) VALUES
  ('0101', '1', '000001', '501', '5405 ', 100),  -- under tax substitution; taxes are set below
  ('0201', '2', '000001', '501', '6108 ', 200),  -- to a sister company, which has the same code in this unit
  ('0101', '3', '000002', '501', '5106 ', 300),  -- to a branch
  ('0102', '4', '000009', '501', '5102 ', 400),  -- a customer and a product that this branch lacks
  ('0201', '5', '000001', '502', '5102 ', 500),  -- this TES bills only in the other unit
  ('0101', '6', '000001', '501', '5933 ', 600),  -- a service, in no list
  ('0101', '7', '000001', '501', '5551 ', 700),  -- the sale of a fixed asset
  ('0101', 'A', '000001', '501', '512  ', 50),   -- not a CFOP
  ('0101', '8', '000001', '599', '5102 ', 800);  -- an unknown TES
INSERT INTO SD2020 (D2_FILIAL, D2_DOC, D2_CLIENTE, D2_TIPO, D2_TES, D2_CF, D2_TOTAL, D2_EMISSAO) VALUES
  ('0101', 'B', '000001', 'N', '501', '7504 ', 1, '20260304'),   -- an export, whose twin 5504 is no sale
  ('0101', 'C', '000001', 'N', '501', '5160 ', 2, '20260304'),   -- a cooperative's sale, numbered among the transfers
  ('0101', 'D', '000001', ' ', '501', '5102 ', 4, '20260304'),   -- of no type
  ('0101', 'E', '000001', 'P', '501', '5102 ', 8, '20260304'),   -- an IPI complement
  ('0201', 'F', '000001', 'N', '502', '5922 ', 16, '20260304'),  -- billed in advance, with no receivable,
  ('0201', 'G', '000001', 'N', '501', '5117 ', 16, '20260304');  -- which its delivery generates
UPDATE SD2020 SET D2_VALICM = 12, D2_VALIMP5 = 7.6, D2_VALIMP6 = 1.65 WHERE D2_DOC = '1';
CREATE TABLE SF2020 AS SELECT D2_FILIAL AS F2_FILIAL, D2_DOC AS F2_DOC, D2_SERIE AS F2_SERIE, D2_CLIENTE AS F2_CLIENTE,
  D2_LOJA AS F2_LOJA, '000001' AS F2_VEND1, D_E_L_E_T_ FROM SD2020;
INSERT INTO SF2020 VALUES ('0101', '0', '1  ', '000001', '01', '000002', ' ');  -- sold before the lake
CREATE TABLE SD1020 AS SELECT '0101' AS D1_FILIAL, '9' AS D1_DOC, '1  ' AS D1_SERIE, '000001' AS D1_FORNECE, '01' AS D1_LOJA,
  '0001' AS D1_ITEM, ' ' AS D1_FORMUL, 'P1   ' AS D1_COD, 'D' AS D1_TIPO, '101' AS D1_TES, '1411 ' AS D1_CF,
  '20260303' AS D1_DTDIGIT, '0' AS D1_NFORI, '1  ' AS D1_SERIORI, 1.0 AS D1_QUANT, 55.0 AS D1_TOTAL, 5.0 AS D1_VALDESC,
  6.0 AS D1_VALICM, ' ' AS D_E_L_E_T_, 1 AS R_E_C_N_O_;  -- and returned now
INSERT INTO SD1020 VALUES  -- an entry of no type, which may be a return
  ('0101', 'H', '1  ', '000001', '01', '0001', ' ', 'P1   ', ' ', '101', '1202 ', '20260304', '0', '1  ', 1, 32, 0, 0, ' ', 2);
