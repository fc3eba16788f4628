"""Learning n steps behind.

An episode of T steps visits the times 0 … T − 1, and each visit is updated once. The update for
time τ needs n rewards, so it has to wait. Step t is the one that earns R_t+1, and right after it

    τ = t − n + 1

falls due, if there is such a time. After the last step nothing more will come, so all the visits
that are still waiting are updated at once, the oldest first. That is called the flush.

With n = 3 and five steps, nothing is due after steps 0 and 1, and step 4 brings the flush:

>>> update_schedule(3, 5)
[[], [], [0], [1], [2, 3, 4]]

You pass when your schedule is right for any n and T, also when the episode is shorter than n.
Work it out without rlcore's learner. To check it:    rlcore check 2
"""


def update_schedule(n: int, T: int) -> list[list[int]]:
    """For each step t = 0 … T − 1, a list of the times τ that are updated right after it.

    `n` and `T` are whole numbers, both at least 1.
    """
    # BEGIN SOLUTION
    schedule: list[list[int]] = [[] for _ in range(T)]
    for tau in range(T):
        # Time τ has its n rewards after step τ + n − 1, unless the episode is over by then.
        due = tau + n - 1
        schedule[min(due, T - 1)].append(tau)
    return schedule
    # END SOLUTION
