-- One row per billing day, model and step, from the first day of the history that is needed.
from daily where day >= $first order by day, step, job, provider, model
