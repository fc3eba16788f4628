"""The sweep's shortcut for fixed policies. It gives the plain loop's numbers, or stands aside.

Under a fixed policy the episodes do not depend on the table, and the usual targets are weighted
sums of table entries. So each run's episodes are recorded once (`recording`), the weights are got
from the estimator itself (`stand_ins`, `targets`), and all runs, n and α are replayed in lockstep
as rows of one array (`replay`).
"""
