-- Protheus purchase orders. The lake starts on 2 March 2026.
CREATE TABLE SM2020 (M2_DATA TEXT, M2_MOEDA2 FLOAT, D_E_L_E_T_ TEXT DEFAULT ' ', R_E_C_N_O_ INTEGER PRIMARY KEY);
INSERT INTO SM2020 (M2_DATA, M2_MOEDA2, D_E_L_E_T_) VALUES ('20260302', 9, '*'), ('20260302', 5.1, ' '), ('20260303', 0, ' ');
CREATE TABLE SC7020 (C7_FILIAL TEXT, C7_NUM TEXT, C7_ITEM TEXT DEFAULT '0001', C7_SEQUEN TEXT DEFAULT '    ',
  C7_ITEMGRD TEXT DEFAULT '   ', C7_FORNECE TEXT DEFAULT '000001', C7_LOJA TEXT DEFAULT '01', C7_PRODUTO TEXT DEFAULT 'P1   ',
  C7_EMISSAO TEXT, C7_DATPRF TEXT DEFAULT '        ', C7_QUANT FLOAT, C7_QUJE FLOAT, C7_PRECO FLOAT DEFAULT 0.33, C7_TOTAL FLOAT,
  C7_VLDESC FLOAT, C7_MOEDA FLOAT, C7_TXMOEDA FLOAT, C7_RESIDUO TEXT, C7_CONAPRO TEXT, S_T_A_M_P_ DATETIME,
  C7_ENCER TEXT DEFAULT ' ', D_E_L_E_T_ TEXT DEFAULT ' ', R_E_C_N_O_ INTEGER PRIMARY KEY);
INSERT INTO SC7020 (C7_FILIAL, C7_NUM, C7_EMISSAO, C7_QUANT, C7_QUJE, C7_TOTAL, C7_VLDESC, C7_MOEDA, C7_TXMOEDA,
                    C7_RESIDUO, C7_CONAPRO, D_E_L_E_T_) VALUES
  ('0101', '000001', '20260302', 3000, 1000, 1000, 0, 1, 0, ' ', 'L', ' '),  -- a third received; the price has lost digits
  ('0201', '000001', '20260302', 10, 0, 500, 50, 1, 0, ' ', 'L', ' '),       -- same number, other branch; gross of its discount
  ('0101', '000001', '20260302', 9, 0, 900, 0, 1, 0, ' ', 'L', '*'),         -- deleted
  ('0101', '000002', '20260302', 10, 4, 100, 0, 1, 0, 'S', 'L', ' '),        -- remainder eliminated
  ('0101', '000003', '20260302', 10, 12, 100, 0, 1, 0, ' ', 'L', ' '),       -- more received than ordered
  ('0101', '000004', '20260303', 10, 0, 100, 0, 1, 5.2, ' ', 'B', ' '),      -- awaiting approval; a stray rate on reais
  ('0101', '000005', '20260302', 10, 5, 100, 0, 2, 5.25, ' ', 'L', ' '),     -- dollars, at its own rate
  ('0101', '000006', '20260302', 10, 0, 100, 0, 2, 0, ' ', 'L', ' '),        -- dollars, at its day's rate
  ('0101', '000007', '20260303', 10, 0, 100, 0, 2, 0, ' ', 'L', ' '),        -- dollars, with no rate anywhere
  ('0101', '000008', '20251110', 10, 8, 100, 0, 1, 0, ' ', 'L', ' '),        -- before the lake, still open
  ('0101', '000010', '20260304', 10, 9, 100, 0, 1, 0, ' ', 'L', ' '),        -- closed short of its quantity
  ('0101', '000009', '20251110', 10, 10, 100, 0, 1, 0, ' ', 'L', ' ');       -- before the lake, delivered
UPDATE SC7020 SET C7_DATPRF = '20260401', S_T_A_M_P_ = '2026-03-02 12:00:00' WHERE C7_NUM = '000008';
UPDATE SC7020 SET C7_ENCER = 'E' WHERE C7_NUM = '000010';
