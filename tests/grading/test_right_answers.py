"""Every right answer passes, in whatever style. None of these is written like its solution."""

import pytest

HEAD = "import functools, math\nimport numpy as np\nfrom rlcore import *\n"

ANSWERS = {
    "recursion": (
        1,
        """
def n_step_return(r, g, b):
    return r[0] + g * n_step_return(r[1:], g, b) if r else b
""",
    ),
    "a polynomial in single precision, from a list that it changes": (
        1,
        """
def n_step_return(rewards, gamma, bootstrap):
    rewards.append(bootstrap)
    return np.float32(np.polynomial.polynomial.polyval(gamma, rewards))
""",
    ),
    "fractions": (
        1,
        """
from fractions import Fraction as F
def n_step_return(rewards, gamma, bootstrap):
    return sum(F(gamma) ** k * F(x) for k, x in enumerate([*rewards, bootstrap]))
""",
    ),
    "a generator of ranges and arrays": (
        2,
        """
def update_schedule(n, T):
    for t in range(T - 1):
        yield np.arange(max(t - n + 1, 0), max(t - n + 2, 0))
    yield range(max(T - n, 0), T)
""",
    ),
    "a dataclass and np.dot": (
        3,
        """
import dataclasses
@dataclasses.dataclass
class MyTD(ReturnEstimator):
    learns = "V"
    calls: "int" = 0
    def estimate(self, w, V):
        self.calls += 1
        terms = [*w.rewards, V[w.states[-1]] * (not w.terminated)]
        return np.dot(w.gamma ** np.arange(len(terms)), terms)
""",
    ),
    "a subclass of the built-in that overrides it": (
        3,
        """
class MyTD(NStepTD):
    def estimate(self, w, V):
        tail = 0 if w.terminated else V[w.states[-1]]
        return np.array(functools.reduce(lambda G, r: r + w.gamma * G, w.rewards[::-1], tail))
""",
    ),
    "a queue, and a terminal entry that is set to 0": (
        4,
        """
from collections import deque
def n_step_td(episodes, V, n, alpha, gamma):
    for states, rewards, terminated, _ in episodes:
        if terminated:
            V[states[-1]] = 0
        queue = deque()
        for t, reward in enumerate(rewards):
            queue.append((states[t], reward))
            while len(queue) == n or (queue and t == len(rewards) - 1):
                G = V[states[t + 1]]
                for _, r in reversed(queue):
                    G = r + gamma * G
                s = queue.popleft()[0]
                V[s] = (1 - alpha) * V[s] + alpha * G
    return V
""",
    ),
    "runs outermost, lists for tables, and a learner of its own": (
        5,
        """
from collections import defaultdict
def rms_error(v, t):
    return math.dist(v[1:-1], t[1:-1]) / math.sqrt(len(v) - 2)
def experiment(new_run, score, size, ns, alphas, runs):
    totals = defaultdict(float)
    for _ in range(runs):
        walks = new_run()
        for alpha in np.array(alphas):
            for n in np.array(ns):
                V = [0] * (size + 2)
                for w in walks:
                    for t in range(len(w) - 1):
                        end = t + n >= len(w) - 1
                        V[w[t]] += alpha * ((1 if w[-1] else -1) * end - V[w[t]]
                                            + (0 if end else V[w[t + n]]))
                    totals[n, alpha] += score(V) / len(walks) / runs
    return totals
""",
    ),
    "arrays, leaving out the actions that are never taken": (
        6,
        """
class MyEpsilonGreedy(Policy):
    def __init__(self, env, values, epsilon):
        self.parts = env, values, epsilon
    def probabilities(self, s):
        env, Q, e = self.parts
        q = np.array([Q[s, a] for a in env.actions(s)])
        p = (1 - e) * (q == q.max()) / (q == q.max()).sum() + e / q.size
        return {a: x for a, x in zip(env.actions(s), p) if x}
""",
    ),
    "telling the end by the missing action": (
        7,
        """
class MySarsa(ReturnEstimator):
    learns = "Q"
    def estimate(self, w, Q):
        m = len(w.rewards)
        tail = [Q[w.states[m], a] for a in w.actions[m:]]
        return math.fsum(w.gamma**k * x for k, x in enumerate([*w.rewards, *tail]))
""",
    ),
    "a model, with numpy's integers": (
        8,
        """
class WindyWorld(ModelEnvironment):
    def __init__(self, wind, rows, start, goal):
        super().__init__()
        self.wind, self.start, self.goal, self.corner = wind, start, goal, (rows - 1, len(wind) - 1)
    def states(self):
        return ()
    def actions(self, s):
        return "up", "down", "left", "right"
    def transitions(self, s, a):
        move = [(a == "down") - (a == "up") - self.wind[s[1]], (a == "right") - (a == "left")]
        to = tuple(np.clip(np.add(s, move), 0, self.corner))
        return [(1, Outcome(to, -1, terminated=np.all(np.equal(to, self.goal))))]
""",
    ),
    "a plain table inside, written for the whole group": (
        9,
        """
class AggregatedValues(ValueTable):
    holds = "V"
    def __init__(self, size, group_size, initial):
        self.table, self.size, self.k = StateValues(RandomWalk(size), initial), size, group_size
    def __getitem__(self, s):
        return np.float64(self.table[s])
    def __setitem__(self, s, v):
        for other in range(1, self.size + 1):
            if math.ceil(other / self.k) == math.ceil(s / self.k):
                self.table[other] = v
""",
    ),
    "actions from the table's world, and the off-policy weight": (
        10,
        """
class MyExpectedSarsa(ReturnEstimator):
    learns = "Q"
    def estimate(self, w, Q):
        s, pi = w.states[-1], w.target_policy
        G = 0 if w.terminated else sum(pi.probability(s, a) * Q[s, a] for a in Q.env.actions(s))
        return np.polyval([G, *w.rewards[::-1]], w.gamma)
    def weight(self, w):
        return np.prod(w.ratios[1 : len(w.rewards)])
""",
    ),
    "ratios worked out afresh, in a subclass of the built-in": (
        11,
        """
class MyOffPolicySarsa(OffPolicySarsa):
    def weight(self, w):
        visits = list(zip(w.states, w.actions, w.behavior_probs))[1:]
        return np.prod([w.target_policy.probability(s, a) / b for s, a, b in visits])
""",
    ),
    "a sum of errors, forward": (
        12,
        """
class MyTreeBackup(ReturnEstimator):
    learns = "Q"
    def estimate(self, w, Q):
        G, share, pi = Q[w.states[0], w.actions[0]], 1, w.target_policy
        for k, r in enumerate(w.rewards):
            s, last = w.states[k + 1], k + 1 == len(w.actions)
            V = 0 if last else sum(p * Q[s, a] for a, p in pi.probabilities(s).items())
            G += share * (r + w.gamma * V - Q[w.states[k], w.actions[k]])
            share *= 0 if last else w.gamma * pi.probabilities(s)[w.actions[k + 1]]
        return G
""",
    ),
    "recursion on shorter windows": (
        13,
        """
import attrs
class MyQSigma(ReturnEstimator):
    learns = "Q"
    def __init__(self, sigma):
        self.s = sigma
    def estimate(self, w, Q):
        if len(w.actions) == 1:
            return w.rewards[0]
        s, a, pi = w.states[1], w.actions[1], w.target_policy.probabilities(w.states[1])
        G = Q[s, a]
        if len(w.rewards) > 1:
            names = "states actions rewards ratios behavior_probs".split()
            G = self.estimate(attrs.evolve(w, **{x: getattr(w, x)[1:] for x in names}), Q)
        c = self.s * w.ratios[1] + (1 - self.s) * pi[a]
        return w.rewards[0] + w.gamma * (c * (G - Q[s, a]) + sum(pi[x] * Q[s, x] for x in pi))
""",
    ),
    "a sum of TD errors": (
        14,
        """
class MyLambdaReturn(ReturnEstimator):
    learns = "V"
    def __init__(self, lam):
        self.lam = lam
    def estimate(self, w, values):
        V = np.array([values[s] for s in w.states])
        V[-1] *= not w.terminated
        errors = w.rewards + w.gamma * V[1:] - V[:-1]
        return V[0] + errors @ (w.gamma * self.lam) ** np.arange(len(errors))
""",
    ),
    "rewritten on the book's clock, with a spare draw at the end": (
        15,
        """
def new_table(states, actions):
    return {s: {a: 0 for a in actions} for s in states}
def learn_episode(env, Q, choose, b, pi, n, alpha, gamma, rng):
    S, A, R, rho, T, t = [env.reset(rng)], [], [0], [], math.inf, 0
    def draw():
        A.append(choose(S[-1]))
        rho.append(pi(S[-1], A[-1]) / b(S[-1], A[-1]))
    draw()
    while t - n + 1 < T:
        if t < T:
            o = env.step(A[t], rng)
            S.append(o.state), R.append(o.reward), draw()
            T = t + 1 if o.terminated or o.truncated else T
        tau, h, t = t - n + 1, min(t + 1, T), t + 1
        if tau >= 0:
            end = h == T and o.terminated
            G = sum(gamma ** (k - tau - 1) * R[k] for k in range(tau + 1, h + 1))
            G += 0 if end else gamma ** (h - tau) * Q[S[h]][A[h]]
            weight = math.prod(rho[tau + 1 : h + 1 - end])
            Q[S[tau]][A[tau]] += alpha * weight * (G - Q[S[tau]][A[tau]])
""",
    ),
}


@pytest.mark.parametrize(("number", "text"), ANSWERS.values(), ids=ANSWERS)
def test_a_right_answer_passes(graded, number, text):
    for comment in range(3):  # the file's text decides which cases of the pool it meets
        result = graded(number, f"{HEAD}{text}# {comment}")
        assert result.status == "passed", result.feedback
        assert (result.score, result.mistakes, result.feedback) == (10, (), "")
