"""`lavoro impact`: finds what a wrong table or column reaches."""
