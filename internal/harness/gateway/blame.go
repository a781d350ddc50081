package gateway

import (
	"fmt"
	"net/http"
	"strings"

	"toolfit/internal/harness/cause"
	"toolfit/internal/model/modelname"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/display"
	"toolfit/internal/support/phrase"
)

// This file decides whose doing it is when a request does not get a whole, ordinary reply.

// maxQuote is how much of a provider's words an error repeats.
const maxQuote = 300

// quote strikes out credentials first, since one that is cut in two can no longer be found.
func (g *Gateway) quote(words string) string { return display.Clip(g.config.Redact(words), maxQuote) }

// ownDoing returns the ending for a failure that the trial has brought about. The
// trial goes on, since its agent may compact the history or ask again.
func (g *Gateway) ownDoing(failure wire.Failure) (ending cause.Ending, ok bool) {
	said := "the provider said: " + g.quote(failure.Message)
	switch failure.Kind {
	case wire.Overflow:
		return g.overflow(said).Ending, true
	case wire.MalformedCall:
		return cause.Ending{Kind: cause.MalformedCall, Detail: said}, true
	case wire.Filtered:
		return cause.Ending{Kind: cause.Refusal, Detail: said}, true
	}
	return cause.Ending{}, false
}

// providersFault returns the fault for any other failure.
func (g *Gateway) providersFault(a *answer, failure wire.Failure) *cause.Fault {
	const said = "the provider at %s %s: %s"
	how := "answered " + phrase.Number(a.StatusCode)
	if a.StatusCode == http.StatusOK {
		how = "broke off its reply"
	}
	words := g.quote(failure.Message)
	lasting := func(kind cause.Kind, remedy string) *cause.Fault {
		return cause.Lastingf(kind, said+"; %s", a.address, how, words, remedy)
	}

	// A refusal of a trial's first request cannot be for anything that the trial has done.
	first := !g.hasReplies()
	switch {
	case failure.Kind == wire.BadKey:
		return lasting(cause.NoAccess, "check the key, and that it is for this address")
	case failure.Kind == wire.NoCredit:
		return lasting(cause.NoAccess, "add credit, or raise the account's limit")
	case failure.Kind == wire.Forbidden && first:
		return lasting(cause.NoAccess, "check what the key may be used for")
	case failure.Kind == wire.NotFound:
		return lasting(cause.NoAccess, "check the model's name, the provider's address and --protocol")
	case failure.Kind == wire.NoTools:
		return lasting(cause.ProviderRejected, "use a model that can call tools, and start its server so that it may")
	case failure.Kind == wire.SharedWindow:
		return lasting(cause.ProviderRejected, "the server's requests share one window, so pass --jobs 1 or start it with a larger one")
	case a.retryForbidden() && (first || failure.Kind == wire.Busy):
		return lasting(cause.ProviderRejected, "it says that trying again will not help")
	case failure.Kind == wire.Busy:
		return cause.Faultf(cause.ProviderBusy, said, a.address, how, words)
	}
	return cause.Faultf(cause.ProviderRejected, said, a.address, how, words)
}

// ending returns what is to be said of a whole reply if it turns out to be the last.
func (g *Gateway) ending(reply *wire.Reply) cause.Ending {
	// Ollama's Responses route does not say when it cuts a reply off.
	limit := g.config.Upstream.Sampling.OutputLimit
	reachedLimit := limit > 0 && reply.Usage.Output >= limit && len(reply.Calls) == 0
	written := phrase.Count(reply.Usage.Output, "output token")

	switch {
	case reply.Stop == wire.StopRefusal:
		return cause.Ending{Kind: cause.Refusal, Detail: "the stop reason was " + reply.StopReason}
	case reply.Stop == wire.StopWindow:
		return g.overflow("the stop reason was " + reply.StopReason).Ending
	case reply.Stop == wire.StopOutputLimit, reachedLimit:
		return cause.Ending{Kind: cause.OutputLimit, Detail: written}
	case len(reply.Calls) == 0 && strings.TrimSpace(reply.Text) == "":
		return cause.Ending{Kind: cause.EmptyReply, Detail: written + ", and neither text nor a call"}
	}
	return cause.Ending{}
}

// checkRequestedModel returns a fault if the agent has turned to another model, as
// Claude Code may after a refusal or an error. Its side questions, which offer no tools, may go to any.
func (g *Gateway) checkRequestedModel(request *wire.Request) error {
	if g.script != nil || len(request.Tools) == 0 {
		return nil
	}
	if g.requested == "" {
		g.requested = request.Model
	}

	upstream := g.config.Upstream
	if request.Model == g.requested && !upstream.isOther(upstream.Model, request.Model) {
		return nil
	}

	turned := fmt.Sprintf("the agent asked for the model %s in place of %s", g.quote(request.Model), upstream.Model)
	if refusal := g.traffic.Fault; refusal != nil {
		return cause.Faultf(refusal.Kind, "%w; then %s", refusal, turned)
	}
	return cause.Faultf(cause.WrongModel, "%s", turned)
}

// checkAnsweringModel returns a fault if a reply is from another model than the request
// was for. Where names cannot tell, as with a proxy's own, the first reply's model must stay.
func (g *Gateway) checkAnsweringModel(request *wire.Request, reply *wire.Reply) error {
	if len(request.Tools) == 0 {
		return nil
	}
	if g.answering == "" {
		g.answering = reply.Model
	}

	switch {
	case g.config.Upstream.isOther(request.Model, reply.Model):
		return cause.Faultf(cause.WrongModel, "the model %s answered in place of %s", g.quote(reply.Model), request.Model)
	case !modelname.Same(g.answering, reply.Model):
		return cause.Faultf(cause.WrongModel, "the model %s answered, after %s had begun the trial", g.quote(reply.Model), g.quote(g.answering))
	}
	return nil
}
