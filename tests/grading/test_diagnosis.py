"""Mistakes are named from behaviour. The wrong answers are not written like the course's own."""

import itertools
import re

import pytest

from rlcore.grading.course.folders import OUR_HANDOUT, load_course

HEAD = "import math\nimport numpy as np\nfrom rlcore import *\n"

# A template is a right answer with a «slot:right text» wherever a mistake may go.
RETURN = """
def n_step_return(rewards, g, tail):
    n, r = len(rewards), np.array(rewards)
    r = «r:r»
    r = r[«kept::»]
    return np.dot(g ** («powers:np.arange(len(r))» + «start:0»), r) + «tail:g**n» * tail
"""
ESTIMATOR = (
    RETURN
    + """
class Base(ReturnEstimator):
    def estimate(self, w, values):
        tail = 0 if «end:w.terminated» else self.tail(w, values, «at:-1»)
        return n_step_return(w.rewards, w.gamma, tail)
class MyTD(Base):
    learns = "V"
    def tail(self, w, V, k):
        return V[w.states[k]]
class MySarsa(Base):
    learns = "Q"
    def tail(self, w, Q, k):
        s, pi = w.states[k], w.target_policy.probabilities(w.states[k])
        return «sample:Q[s, w.actions[k]]»
class MyExpectedSarsa(MySarsa):
    def tail(self, w, Q, k):
        s, pi = w.states[k], w.target_policy.probabilities(w.states[k])
        return «sample:sum(pi[a] * Q[s, a] for a in pi)»
class MyOffPolicySarsa(MySarsa):
    def estimate(self, w, Q):
        return «scale:1» * super().estimate(w, Q)
    def weight(self, w):
        return np.prod(«ratios:w.ratios[1:]»)
"""
)
SCHEDULE = """
def update_schedule(n, T):
    n = «n:n»
    steps = [[t - n + 1] if «due:t >= n - 1» else [] for t in range(T)]
    steps[-1] += «flush:range(max(T - n + 1, 0), T)»
    return steps
"""
LOOP = (
    RETURN
    + """
def n_step_td(episodes, V, n, alpha, gamma):
    n = «n:n»
    for i, (S, R, terminated, truncated) in enumerate(episodes):
        T = len(R)
        for tau in «times:range(T)»:
            m = min(n, T - tau)
            tail = 0 if tau + m == T and «over:terminated» else V[S[tau + «ahead:m»]] * «late:1»
            G = n_step_return([R[tau + k] for k in range(m)], gamma, tail)
            s = S[«updated:tau»]
            V[s] += alpha * (G - V[s])
"""
)
QUEUE = """
def n_step_td(episodes, V, n, alpha, gamma):
    queue = []
    for S, R, terminated, _ in episodes:
        for t in range(len(R)):
            queue.append((S[t], R[t]))
            if len(queue) == n:
                G = 0 if terminated and t == len(R) - 1 else V[S[t + 1]]
                for _, r in queue[::-1]:
                    G = r + gamma * G
                s = queue.pop(0)[0]
                V[s] += alpha * (G - V[s])
"""
EXPERIMENT = """
def rms_error(v, t):
    return np.mean((v - t)[«counted:1:-1»] ** 2) ** «root:0.5»
def learn(V, w, n, alpha):
    for t in range(len(w) - 1):
        G = V[w[t + n]] if t + n < len(w) - 1 else np.sign(w[-1] - 0.5)
        V[w[t]] += alpha * (G - V[w[t]])
def experiment(new_run, score, size, ns, alphas, runs):
    scores = {(n, alpha): [] for alpha in alphas for n in ns}
    for _ in range(runs):
        walks = new_run() if «shared:True» else None
        for (n, alpha), found in scores.items():
            V = np.full(size + 2, «zero:0.0»)
            run = [score(V)] + [learn(V, w, n, alpha) or score(V) for w in walks or new_run()]
            found.append(np.mean(run[«scored:1:»]))
    return {key: np.mean(found) for key, found in scores.items()}
"""
POLICY = """
class MyEpsilonGreedy(Policy):
    def __init__(self, env, values, e):
        self.env, self.Q, self.e = env, values, «e:e»
    def probabilities(self, s):
        q = np.array([self.Q[s, a] for a in self.env.actions(s)])
        best = «best:q == q.max()»
        others = «others:np.ones(len(q))»
        p = (1 - self.e) * best / best.sum() + self.e * others / others.sum()
        return dict(zip(self.env.actions(s), p))
"""
TABLE = """
class AggregatedValues(ValueTable):
    holds, shared = "V", {}
    def __init__(self, size, group_size, initial):
        self.k, self.initial, self.v = group_size, initial, «store:{}»
    def __getitem__(self, s):
        try:
            return self.v[(s - 1) // self.k]
        except KeyError:
            return self.initial
    def __setitem__(self, s, v):
        self.v[(s - 1) // self.k] = v
"""
BACKUP = """
class MyQSigma(ReturnEstimator):
    learns = "Q"
    def __init__(self, sigma=0):
        self.sigma = «sigma:sigma»
    def estimate(self, w, Q, k=1):
        r, last = «first:1» * w.rewards[k - 1], k == len(w.rewards)
        if last and «end:w.terminated»:
            return r
        s, pi = w.states[k], w.target_policy.probabilities(w.states[k])
        V = sum(pi[a] * Q[s, a] for a in pi)
        if last:
            return r + w.gamma * «leaves:V»
        a, G = w.actions[k], self.estimate(w, Q, k + 1)
        c = self.sigma * w.ratios[k] + (1 - self.sigma) * «share:pi[a]»
        return r + w.gamma * (c * G + «rest:V - c * Q[s, a]»)
    def weight(self, w):
        return «weight:1»
MyTreeBackup = MyQSigma
"""
LAMBDA = (
    RETURN
    + """
class MyLambdaReturn(ReturnEstimator):
    learns = "V"
    def __init__(self, lam):
        self.lam = «lam:lam»
    def estimate(self, w, V):
        m, lam = len(w.rewards), self.lam
        tails = [V[s] for s in w.states[:-1]] + [0 if «end:w.terminated» else V[w.states[-1]]]
        G = [n_step_return(w.rewards[:k], w.gamma, tails[k]) for k in range(1, m + 1)]
        shorter = sum(lam**k * G[k] for k in range(m - 1))
        return (1 - lam) * shorter + «longest:lam ** (m - 1)» * G[-1]
"""
)


def filled(template, **slots):
    def choose(slot):
        return slots.get(slot[1], slot[2])

    return HEAD + re.sub("«(\\w+):(.*?)»", choose, template)


IN_REWARDS = [
    ("rewards-undiscounted", {"powers": "np.zeros(len(r))", "start": "0"}),
    ("first-reward-discounted", {"start": "1"}),
    ("reversed-discount", {"powers": "np.arange(len(r))[::-1]"}),
    ("last-reward-dropped", {"kept": ":-1"}),
]
FIRST = ("first-reward-dropped", {"r": "r * (np.arange(n) > 0)"})
SHIFTS = [("reward-index-shift", {"r": r}) for r in ("np.roll(r, 1)", "np.append(r[1:], 0)")]
IN_TAIL = [
    ("bootstrap-discounted-once", {"tail": "g"}),
    ("bootstrap-discount-off-by-one", {"tail": "g ** (n - 1)"}),
    ("bootstrap-discount-off-by-one", {"tail": "g ** (n + 1)"}),
    ("bootstrap-undiscounted", {"tail": "1"}),
    ("no-bootstrap", {"tail": "0"}),
]
TERMINAL = ("bootstrap-from-terminal", {"end": "False"})
IN_LOOKUP = [TERMINAL, ("bootstrap-from-wrong-state", {"at": "-2"})]
BEST = ("max-instead-of-sample", {"sample": "max(Q[s, a] for a in pi)"})
IN_RETURN = [*IN_REWARDS, FIRST, *SHIFTS, *IN_TAIL]
IN_BACKUP = [
    TERMINAL,
    ("first-reward-discounted", {"first": "w.gamma"}),
    ("no-bootstrap", {"leaves": "0"}),
    ("max-instead-of-sample", {"leaves": "max(Q[s, a] for a in pi)"}),
    ("taken-action-left-in-leaves", {"rest": "V"}),
    ("ratio-applied-twice", {"weight": "np.prod(w.ratios[1:])"}),
]

WRONG = {
    1: (RETURN, IN_RETURN),
    2: (
        SCHEDULE,
        [
            ("no-flush", {"flush": "[]"}),
            ("short-episode-lost", {"flush": "range(T - n + 1, T) if T >= n else []"}),
            ("negative-tau", {"flush": "range(T - n + 1, T)"}),
            ("n-off-by-one", {"n": "n + 1"}),
        ],
    ),
    3: (ESTIMATOR, [*IN_RETURN, *IN_LOOKUP, ("bootstrap-from-wrong-state", {"at": "1"})]),
    4: (
        LOOP,
        [
            *IN_REWARDS,
            *IN_TAIL,
            ("no-flush", {"times": "range(T - n + 1)"}),
            ("short-episode-lost", {"times": "range(T * (T >= n))"}),
            ("negative-tau", {"times": "range(min(0, T - n + 1), T)"}),
            ("n-off-by-one", {"n": "n + 1"}),
            ("ring-of-n", {"updated": "tau + n * (m == n)"}),
            ("time-limit-as-terminal", {"over": "True"}),
            ("time-limit-as-terminal", {"over": "not truncated"}),
            ("bootstrap-from-terminal", {"over": "False"}),
            ("bootstrap-from-wrong-state", {"ahead": "1"}),
            ("full-discount-on-short-window", {"late": "gamma ** (n - m)"}),
        ],
    ),
    5: (
        EXPERIMENT,
        [
            ("wrong-rms", {"counted": ":"}),
            ("wrong-rms", {"root": "1"}),
            ("wrong-episodes-scored", {"scored": "-1:"}),
            ("wrong-episodes-scored", {"scored": ":"}),
            ("walks-not-shared", {"shared": "False"}),
            ("integer-table", {"zero": "0"}),
        ],
    ),
    6: (
        POLICY,
        [
            ("first-index-ties", {"best": "np.arange(len(q)) == q.argmax()"}),
            ("exploration-excludes-greedy", {"others": "best if best.all() else ~best"}),
            ("epsilon-inverted", {"e": "1 - e"}),
        ],
    ),
    7: (ESTIMATOR, [*IN_RETURN, *IN_LOOKUP, BEST]),
    9: (
        TABLE,
        [
            ("integer-table", {"store": "np.full(size, initial)"}),
            ("integer-table", {"store": "np.full(size, initial, dtype=int)"}),
            ("aliased-table", {"store": "self.shared"}),
        ],
    ),
    10: (ESTIMATOR, [*IN_RETURN, *IN_LOOKUP, BEST]),
    11: (
        ESTIMATOR,
        [
            ("ratio-stops-early", {"ratios": "w.ratios[1:-1]"}),
            ("ratio-stops-early", {"ratios": "w.ratios[1 : len(w.rewards)]"}),
            ("ratio-includes-first-action", {"ratios": "w.ratios"}),
            ("ratio-missing", {"ratios": "[]"}),
            ("ratio-on-wrong-term", {"ratios": "[]", "scale": "np.prod(w.ratios[1:])"}),
            ("ratio-applied-twice", {"scale": "self.weight(w)"}),
        ],
    ),
    12: (
        BACKUP,
        [
            *IN_BACKUP,
            (
                "expectation-under-behavior",
                {"share": "w.behavior_probs[k]", "rest": "V - pi[a] * Q[s, a]"},
            ),
            (
                "taken-action-left-in-leaves",
                {"rest": "V", "leaves": "(V + pi[w.actions[k]] * Q[s, w.actions[k]])"},
            ),
        ],
    ),
    13: (
        BACKUP,
        [
            *IN_BACKUP,
            ("expectation-under-behavior", {"share": "w.behavior_probs[k]"}),
            ("sigma-inverted", {"sigma": "1 - sigma"}),
            ("control-variate-missing", {"rest": "0"}),
            ("control-variate-missing", {"rest": "(1 - self.sigma) * (V - pi[a] * Q[s, a])"}),
        ],
    ),
    14: (
        LAMBDA,
        [
            *IN_REWARDS,
            *IN_TAIL,
            TERMINAL,
            ("lambda-inverted", {"lam": "1 - lam"}),
            ("lambda-tail-weight", {"longest": "lam**m"}),
            ("lambda-tail-weight", {"longest": "(1 - lam) * lam ** (m - 1)"}),
        ],
    ),
}


def named(result):
    return sorted(finding.id for finding in result.mistakes)


@pytest.mark.parametrize("number", WRONG)
def test_each_single_mistake_is_named_and_no_other(graded, number):
    template, mistakes = WRONG[number]
    assert graded(number, filled(template)).status == "passed"
    results = [graded(number, filled(template, **slots)) for _, slots in mistakes]
    assert [(named(r), r.alternatives) for r in results] == [([id], ()) for id, _ in mistakes]
    assert all(result.status == "failed" and result.score < 10 for result in results)


@pytest.mark.parametrize(
    ("number", "first", "second"),
    [
        (1, [*IN_REWARDS, *SHIFTS], IN_TAIL),
        (1, IN_REWARDS[2:3], [IN_REWARDS[1], IN_REWARDS[3]]),
        (3, IN_REWARDS, [*IN_TAIL, *IN_LOOKUP]),
        (3, IN_REWARDS[2:3], [IN_REWARDS[1], IN_REWARDS[3]]),
        (3, IN_TAIL[:-1], IN_LOOKUP),
        (7, [BEST], [*IN_REWARDS, *IN_TAIL[:-1], TERMINAL]),
    ],
)
def test_two_mistakes_at_once_are_both_named(graded, number, first, second):
    for (one, slots), (other, more) in itertools.product(first, second):
        result = graded(number, filled(WRONG[number][0], **slots, **more))
        assert named(result) == sorted([one, other]), result.feedback


def test_a_masked_mistake_is_not_named(graded):
    assert named(graded(3, filled(ESTIMATOR, tail="0", end="False", at="1"))) == ["no-bootstrap"]


def test_a_queue_that_is_never_emptied_is_two_mistakes(graded):
    assert named(graded(4, QUEUE)) == ["no-flush", "window-crosses-episodes"]


@pytest.mark.parametrize(
    "slots",
    [
        {"tail": "g**2"},
        {"tail": "-(g**n)"},
        {"r": "np.abs(r)"},
    ],
)
@pytest.mark.parametrize("number", [1, 3])
def test_an_unknown_mistake_fails_with_a_case_and_no_name(graded, number, slots):
    result = graded(number, filled(WRONG[number][0], **slots))
    assert (result.status, result.mistakes) == ("failed", ())
    assert "Input:" in result.feedback and "Mistake" not in result.feedback


@pytest.mark.parametrize("number", [1, 3])
def test_a_known_mistake_beside_an_unknown_one_is_named_as_part_of_the_truth(graded, number):
    result = graded(number, filled(WRONG[number][0], tail="g", r="r * (np.arange(n) < 10)"))
    assert named(result) == ["bootstrap-discounted-once"]
    assert "Mistake, and there may be more:" in result.feedback


def test_the_bug_hunt_pays_for_each_repair_and_names_what_is_left(graded):
    stub = load_course(OUR_HANDOUT).stub("ex15_bug_hunt")
    repairs = {
        "aliased-table": {
            "dict.fromkeys(states, dict.fromkeys(actions, 0.0))": (
                "{s: dict.fromkeys(actions, 0) for s in states}"
            )
        },
        "behavior-probability-recomputed": {
            "    states = [env": (
                "    noted, draw = [], choose\n"
                "    def note(s): a = draw(s); noted.append(b(s, a)); return a\n"
                "    states = [env"
            ),
            "[choose(states[0])]": "[note(states[0])]",
            "append(choose(": "append(note(",
            "/ b(states[k], actions[k])": "/ noted[k]",
        },
        "next-action-redrawn": {"[choose(states[h])]": "[actions[h]]"},
    }
    for count, score in enumerate([0, 3, 6, 10]):
        for mended in itertools.combinations(repairs, count):
            text = stub
            for old, new in (edit for name in mended for edit in repairs[name].items()):
                text = text.replace(old, new)
            result = graded(15, text)
            assert named(result) == [name for name in repairs if name not in mended]
            assert result.score >= score and (result.score == 10) == (count == 3)


def test_every_id_that_the_course_records_is_tried_above():
    tried = {id for _, mistakes in WRONG.values() for id, _ in mistakes}
    tried |= {"window-crosses-episodes", "behavior-probability-recomputed", "next-action-redrawn"}
    course = load_course(OUR_HANDOUT)
    assert tried >= {name for stem in course.stems for name in course.exercise(stem).reasons}


def test_partial_credit_follows_the_ideas_that_work(graded):
    def passed(**slots):
        return [
            check.name for check in graded(3, filled(ESTIMATOR, **slots)).checks if check.passed
        ]

    assert passed(tail="g") == ["test_rewards", "test_episode_end"]
    assert passed(start="1") == ["test_bootstrap", "test_episode_end"]
    assert passed(end="False") == ["test_rewards", "test_bootstrap"]


def test_a_failure_shows_the_smallest_case_the_differing_term_and_how_to_replay_it(graded):
    result = graded(3, filled(ESTIMATOR, tail="g"), path="my work/ex03_n_step_td.py")
    assert "states = ['A', 'B', 'C']" in result.feedback  # one step cannot show this mistake
    assert (
        "  expected  G = R₁ + γ·R₂ + γ²·V(C) = −2\n"
        "  yours     G = R₁ + γ·R₂ + γ·V(C)  = −4\n"
        "                            ^^^^^^^\n"
    ) in result.feedback
    assert result.feedback.endswith(f"--case {result.case}")
    assert "window.gamma" not in result.feedback


def test_an_estimator_that_remembers_or_writes_fails(graded, solution):
    stale = solution(3).replace(
        "values[window.states[-1]]", "vars(self).setdefault('V', values)[window.states[-1]]"
    )
    assert "first called on another window" in graded(3, stale).feedback
    writing = solution(3).replace("return G", "values[window.states[0]] = G; return G")
    assert "must only read the table" in graded(3, writing).feedback


def test_an_exception_is_shown_with_the_students_line(graded, solution):
    text = solution(7).replace(
        "if not window.terminated:", "if window.actions[len(window.rewards)] != 9:"
    )
    result = graded(7, text)
    assert 0 < result.score < 10 and result.mistakes == ()
    assert "IndexError" in result.feedback and ": if window.actions[len(" in result.feedback
