"""Alerts. The two steps between reading and sending are pure functions.

`detection` reads the records. `incidents` groups what is wrong now by root cause. `changes`
compares that with `ctl.alertas`. `watch` records the changes and sends them.
"""
