package stats

import (
	"math"
	"slices"
)

// A Task holds two arms' values for one task.
type Task struct{ A, B Sample }

// CompareSums returns what one value of each task adds up to in A, over the same in B.
// It returns false if a sample is empty, or a sum is not above 0.
//
// The tasks are taken as given, so only the spread within each counts. Where
// some task has a single value, that cannot be told from the spread between them, and both count.
func CompareSums(tasks []Task) (Ratio, bool) {
	var sumA, sumB float64
	for _, task := range tasks {
		sumA += task.A.mean()
		sumB += task.B.mean()
	}
	if !(sumA > 0 && sumB > 0) { // the mean of nothing is NaN
		return Ratio{}, false
	}

	hasNoSpread := func(task Task) bool { return min(len(task.A), len(task.B)) < 2 || task.A.sum()*task.B.sum() == 0 }
	pooled, ok := Compare(pool(tasks))
	pooled.Value = sumA / sumB
	pooled.n /= float64(len(tasks))
	if len(tasks) == 1 || slices.ContainsFunc(tasks, hasNoSpread) {
		return pooled, ok
	}

	all := Ratio{Value: sumA / sumB, pooled: &pooled}
	var denominator float64 // of Satterthwaite's degrees of freedom
	for _, task := range tasks {
		n := min(task.A.size(), task.B.size())
		variance := logVariance(task.A, task.B, task.A.mean()/sumA, task.B.mean()/sumB)
		denominator += variance * variance / (n - 1)
		all.variance += variance
		all.n += n / float64(len(tasks))
		all.Pairs += countPairs(task.A, task.B)
	}

	switch {
	case math.IsNaN(all.variance) || math.IsInf(all.variance, 0):
	case all.variance > varianceRounding:
		all.freedom = all.variance * all.variance / denominator
	default: // no task has any spread
		all.freedom = (all.n - 1) * float64(len(tasks))
	}
	return all, true
}

// pool puts all tasks' values into one sample for each arm. Pairs stay pairs.
func pool(tasks []Task) (a, b Sample) {
	type origin struct {
		task int
		key  uint64
	}

	if len(tasks) == 1 {
		return tasks[0].A, tasks[0].B
	}

	a = Sample{}
	b = Sample{}
	keys := map[origin]uint64{}
	add := func(to Sample, task int, from Sample) {
		for _, key := range from.keys() {
			if _, known := keys[origin{task, key}]; !known {
				keys[origin{task, key}] = uint64(len(keys))
			}
			to[keys[origin{task, key}]] = from[key]
		}
	}
	for i, task := range tasks {
		add(a, i, task.A)
		add(b, i, task.B)
	}
	return a, b
}

// Attempts compares two arms' tries at the same tasks.
type Attempts struct {
	// Cost is that of an attempt in A over one in B, whether it succeeded or not.
	Cost  Ratio
	A, B  Rate
	Tasks int
}

// After returns the attempts as they would be after more of each task, if all rates and spreads held.
func (a Attempts) After(more int) Attempts {
	a.Cost = a.Cost.after(more)
	a.A = a.A.After(more * a.Tasks)
	a.B = a.B.After(more * a.Tasks)
	return a
}

// PerResult returns what a success costs in A over what it costs in B, failed attempts included. Both need one.
//
// The interval joins those of the cost and of the two rates, by Zou and Donner's method of variance
// estimates recovery. So failures that few trials may not have shown count as noise too. An arm that
// has reached the floor is supposed to be truly there, since that is a question of its own.
func (m Method) PerResult(a Attempts, floor float64) Interval {
	reach := m.reach(a.Cost)
	downA, upA := m.leeway(a.A, floor)
	downB, upB := m.leeway(a.B, floor)

	value := a.Cost.Value * a.B.Share() / a.A.Share()
	return Interval{
		Value: value,
		Low:   value / math.Exp(math.Hypot(reach, math.Hypot(upA, downB))),
		High:  value * math.Exp(math.Hypot(reach, math.Hypot(downA, upB))),
	}
}

// leeway returns how far a true rate may be below and above the measured one, on the logarithm.
func (m Method) leeway(r Rate, floor float64) (down, up float64) {
	low, high := m.Bounds(r)
	if r.Reaches(floor) {
		low = max(low, floor)
	}
	return math.Log(r.Share() / low), math.Log(high / r.Share())
}
