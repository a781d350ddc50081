package gateway

import (
	"errors"
	"fmt"

	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/window"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/phrase"
)

// ErrToolsUnseen is part of the fault of a trial whose model was not shown its tools.
var ErrToolsUnseen = errors.New("the model never saw the tools")

// checkRequestFits returns why the model could not see all of a request, or nil.
func (g *Gateway) checkRequestFits(request *wire.Request, measured *window.Request) error {
	server := g.config.Upstream.Server
	special := request.SpecialTools()

	switch {
	case server.IsLocal() && special != nil:
		return cause.Lastingf(cause.InputDropped, "%w %s: %s passes on only plain functions, and this agent offers others; use --agent builtin",
			ErrToolsUnseen, phrase.Series(special), server.Kind)
	case server != nil && server.TextOnly && request.HasImages():
		return cause.Faultf(cause.InputDropped,
			"a result holds an image, which this model cannot see; use a model with vision, or have the tool leave images out")
	case g.meter.CannotFit(measured):
		return g.overflow(fmt.Sprintf("a request of about %s tokens was not sent", phrase.Number(measured.Estimate())))
	}
	return nil
}

// checkReplyCounts returns what the counts of a whole reply show to be wrong, or nil.
// An overflow is a *cause.Stop, which counts against the arm. All else is a fault.
func (g *Gateway) checkReplyCounts(measured *window.Request, reply *wire.Reply) error {
	finding := g.meter.Judge(measured, reply.Usage.Context(), reply.Usage.Output)
	if finding == window.Whole {
		return nil
	}

	counts := fmt.Sprintf("the server counted %s input tokens for a request of about %s",
		phrase.Number(reply.Usage.Context()), phrase.Number(measured.Estimate()))
	switch finding {
	case window.Overflow:
		return g.overflow(counts + ", and wrote " + phrase.Number(reply.Usage.Output))
	case window.Doubtful:
		return cause.Faultf(cause.InputDropped, "the request was so near the window's end that the server may have dropped its start: %s; %s",
			counts, g.config.Upstream.Server.RaiseWindow())
	case window.ToolsDropped:
		return cause.Lastingf(cause.InputDropped,
			"%w: %s, which suits the messages alone; give the model a chat template that has a place for tools", ErrToolsUnseen, counts)
	}
	return cause.Faultf(cause.InputDropped,
		"the provider dropped part of the request: %s; if it cuts requests to a window, give that with --window", counts)
}

// overflow adds the window and the remedy to what has shown that a request was too large.
func (g *Gateway) overflow(evidence string) *cause.Stop {
	upstream := g.config.Upstream
	if upstream.Window > 0 {
		evidence += "; the window is " + phrase.Number(upstream.Window)
	}
	return cause.Stopf(cause.Context, "%s; %s", evidence, upstream.Server.RaiseWindow())
}
