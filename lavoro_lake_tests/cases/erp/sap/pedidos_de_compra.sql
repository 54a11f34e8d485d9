-- SAP purchase orders. The lake starts on 2 March 2026.
CREATE TABLE EKKO (MANDT TEXT DEFAULT '100', EBELN TEXT, BUKRS TEXT DEFAULT 'BR01', BSTYP TEXT, BSART TEXT, LIFNR TEXT, WAERS TEXT,
  WKURS DECIMAL(9,5), BEDAT TEXT, AEDAT TEXT DEFAULT '20260303');
INSERT INTO EKKO (EBELN, BSTYP, BSART, LIFNR, WAERS, WKURS, BEDAT) VALUES
  ('0000000001', 'F', 'NB', '0000000055', 'BRL', 1, '20260302'),
  ('0000000002', 'F', 'NB', '0000000055', 'USD', 5.25, '20260303'),
  ('0000000003', 'K', 'MK', '0000000055', 'BRL', 1, '20260302'),  -- a contract
  ('0000000004', 'F', 'UB', '', 'BRL', 1, '20260302'),            -- a transfer between plants
  ('0000000005', 'F', 'NB', '0000000055', 'BRL', 1, '20251110'),  -- before the lake
  ('0000000006', 'F', 'NB', '0000000055', 'USD', 0, '20260303'),  -- no rate
  ('0000000007', '', 'NB', '0000000055', 'BRL', 1, '20260303');   -- of no category
CREATE TABLE EKPO (MANDT TEXT DEFAULT '100', EBELN TEXT, EBELP TEXT, MATNR TEXT DEFAULT '789', WERKS TEXT DEFAULT 'BR10', MENGE DECIMAL(13,3),
  UMREZ INTEGER, UMREN INTEGER DEFAULT 1, NETPR DECIMAL(11,2) DEFAULT 333.33, PEINH INTEGER DEFAULT 1000, NETWR DECIMAL(13,2),
  LOEKZ TEXT, ELIKZ TEXT, RETPO TEXT, STAPO TEXT DEFAULT '');
INSERT INTO EKPO (EBELN, EBELP, MENGE, UMREZ, NETWR, LOEKZ, ELIKZ, RETPO) VALUES
  ('0000000001', '00010', 3000, 1, 1000, '', '', ''),  -- priced by the thousand, in three deliveries
  ('0000000001', '00020', 10, 20, 200, '', '', ''),    -- in drums of twenty litres
  ('0000000001', '00030', 10, 1, 300, 'L', '', ''),    -- deleted
  ('0000000001', '00040', 10, 1, 400, 'S', '', ''),    -- blocked
  ('0000000001', '00050', 10, 1, 500, '', 'X', ''),    -- nothing more is due
  ('0000000001', '00060', 10, 1, 600, '', '', 'X'),    -- a return
  ('0000000001', '00070', 10, 1, 700, '', '', ''),     -- statistical: its value is in its sub-items
  ('0000000001', '00080', 10, 1, 800, '', '', ''),     -- what it has received cannot be read
  ('0000000002', '00010', 10, 1, 100, '', '', ''),     -- dollars, and more received than ordered
  ('0000000003', '00010', 10, 1, 100, '', '', ''),
  ('0000000004', '00010', 10, 1, 100, '', '', ''),
  ('0000000005', '00010', 10, 1, 100, '', '', ''),     -- still open
  ('0000000005', '00020', 10, 1, 100, '', '', ''),     -- delivered
  ('0000000006', '00010', 10, 1, 100, '', '', ''),
  ('0000000007', '00010', 10, 1, 100, '', '', '');
UPDATE EKPO SET STAPO = 'X' WHERE EBELP = '00070';
CREATE TABLE EKET (MANDT TEXT, EBELN TEXT, EBELP TEXT, ETENR TEXT, EINDT TEXT, MENGE DECIMAL(13,3), WEMNG TEXT);
INSERT INTO EKET VALUES
  ('100', '0000000001', '00010', '0001', '20260310', 500, 500), ('100', '0000000001', '00010', '0002', '20260410', 1500, 500),
  ('100', '0000000001', '00010', '0003', '20260510', 1000, 0),
  ('200', '0000000001', '00010', '0001', '20260310', 900, 900),  -- another client
  ('100', '0000000001', '00020', '0001', '00000000', 10, 4), ('100', '0000000001', '00050', '0001', '20260310', 10, 9),
  ('100', '0000000001', '00080', '0001', '20260310', 10, '###'),
  ('100', '0000000002', '00010', '0001', '20260310', 10, 12),
  ('100', '0000000005', '00010', '0001', '20251210', 10, 8), ('100', '0000000005', '00020', '0001', '20251210', 10, 10);
