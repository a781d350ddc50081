package profile

// A contextWindow is a thread's context as its requests find it. What was added since
// the last request shares the measured growth, by size. If the context did not
// grow by that, the agent has dropped something, and all older items shrink
// alike. To keep that linear, they share one scale and one running sum.
type contextWindow struct {
	started    bool
	fixed      fixedContext
	held       []heldItem
	heldTokens float64
	scale      float64 // by which the held items have shrunk
	unitCost   amount  // what a token of scale 1 has cost since the window was last empty
	requests   int32
}

// A fixedContext is the system prompt and the schemas, which every request carries.
type fixedContext struct {
	tokens float64
	cost   amount
}

// A heldItem is an item in the window, with the window's counts from when it came in.
type heldItem struct {
	*item
	units          float64 // its tokens at scale 1
	unitCostBefore amount
	requestsBefore int32
}

func newContextWindow() *contextWindow { return &contextWindow{scale: 1} }

// clear takes every item out, and gives it the cost of having been carried.
func (w *contextWindow) clear() {
	for _, h := range w.held {
		h.cost = h.cost.plus(w.unitCost.minus(h.unitCostBefore).times(h.units))
		h.carried = w.requests - h.requestsBefore
	}

	w.held = w.held[:0]
	w.heldTokens = 0
	w.scale = 1
	w.unitCost = amount{}
}

const (
	// New items explain the growth if their estimate is off by no more than this
	// factor. The growth may have framingTokens more, for what wraps the messages.
	estimateTolerance = 2.5
	framingTokens     = 100
	// In a context that has shrunk, new items may take one part in so many, however large the fixed context was.
	newItemsShare = 10
	// Items that would shrink below minScale are gone, and a smaller scale would lose precision.
	minScale = 1e-6
	// minEstimate keeps a division from being one by zero.
	minEstimate = 1e-9
)

// fit gives the new items their sizes in a context of so many tokens, and
// returns how many of those nothing explains.
func (w *contextWindow) fit(added []*item, context float64) (unexplained float64) {
	estimate := sumTokens(added)
	growth := context - w.fixed.tokens - w.heldTokens
	grewTooMuch := growth > estimateTolerance*estimate+framingTokens
	grewFromNothing := growth > 0 && estimate == 0

	var size float64
	switch {
	case !w.started:
		w.started = true
		size = min(estimate, context)
		w.fixed.tokens = context - size
	case grewTooMuch, grewFromNothing:
		size = estimate
		unexplained = growth - estimate
	case growth >= estimate/estimateTolerance:
		size = growth
	default:
		size = min(estimate, max(context-w.fixed.tokens, context/newItemsShare))
		w.fixed.tokens = min(w.fixed.tokens, context-size)
		unexplained = w.shrinkTo(context - w.fixed.tokens - size)
	}

	for _, it := range added {
		it.tokens *= size / max(estimate, minEstimate)
	}
	return unexplained
}

// shrinkTo scales the held items to so many tokens. If that is next to nothing, they go, and the tokens are unexplained.
func (w *contextWindow) shrinkTo(tokens float64) (unexplained float64) {
	if tokens < w.heldTokens*minScale || tokens/w.heldTokens*w.scale < minScale {
		w.clear()
		return tokens
	}

	if w.heldTokens > 0 {
		w.scale = w.scale * tokens / w.heldTokens
		w.heldTokens = tokens
	}
	return 0
}

// addRequest splits the cost of a request's context among all that is in it.
// New items take the uncached tokens first.
func (w *contextWindow) addRequest(added []*item, cost requestCost) {
	size := sumTokens(added)
	uncached := cost.context.minus(cost.cached)
	addedUncached := uncached.perToken().times(min(size, uncached.tokens))
	addedCached := cost.cached.perToken().times(max(size-uncached.tokens, 0))
	addedCost := addedUncached.plus(addedCached)

	olderRate := cost.context.minus(addedCost).perToken()
	w.fixed.cost = w.fixed.cost.plus(olderRate.times(w.fixed.tokens))
	w.unitCost = w.unitCost.plus(olderRate.times(w.scale))

	for _, it := range added {
		it.cost = it.cost.plus(addedCost.perToken().times(it.tokens))
		w.held = append(w.held, heldItem{
			item:           it,
			units:          it.tokens / w.scale,
			unitCostBefore: w.unitCost,
			requestsBefore: w.requests,
		})
	}
	w.heldTokens += size
	w.requests++
}

func sumTokens(items []*item) float64 {
	var sum float64
	for _, it := range items {
		sum += it.tokens
	}
	return sum
}
