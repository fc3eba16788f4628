"""The learner's buffer: the visits that are waiting for their update."""

from rlcore.environment import Action, Environment, Outcome, State
from rlcore.policy import Policy
from rlcore.window import Window, importance_ratios


class Pending:
    """An episode from time τ, the oldest visit not yet updated, up to now. Index 0 is time τ."""

    def __init__(
        self, start: State, gamma: float, pi: Policy, on_policy: bool, env: Environment | None
    ) -> None:
        self.gamma, self.pi, self.on_policy, self.env = gamma, pi, on_policy, env
        self.tau, self.terminated = 0, False
        self.states = [start]
        self.actions: list[Action] = []
        self.behavior_probs: list[float] = []
        self.rewards: list[float] = []
        #: How many visits are waiting.
        self.waiting = 0

    def add_action(self, action: Action, b: float) -> None:
        """Store A_t, and the probability b(A_t|S_t) with which it was drawn."""
        self.actions.append(action)
        self.behavior_probs.append(b)

    def add_outcome(self, outcome: Outcome) -> None:
        """Store R_t+1 and S_t+1."""
        self.rewards.append(outcome.reward)
        self.states.append(outcome.state)
        self.terminated = outcome.terminated
        self.waiting += 1

    def pop_window(self) -> Window:
        """The window of the oldest visit, which then waits no more."""
        states, actions, probs = self.states, self.actions, self.behavior_probs
        if self.on_policy:
            ratios = (1.0,) * len(actions)
        else:
            ratios = importance_ratios(self.pi, states, actions, probs)
        fields = {
            "tau": self.tau,
            "states": tuple(states),
            "actions": tuple(actions),
            "rewards": tuple(self.rewards),
            "gamma": self.gamma,
            "terminated": self.terminated,
            "target_policy": self.pi,
            "behavior_probs": tuple(probs),
            "ratios": ratios,
            "env": self.env,
        }
        del states[0], actions[0], probs[0], self.rewards[0]
        self.tau += 1
        self.waiting -= 1
        return Window.unchecked(fields)
