package target

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"toolfit/internal/support/retry"
)

// A Failure is a request that did not succeed, or not visibly.
type Failure struct {
	Status  int // 0 if it is not HTTP's
	Message string
	Outcome Outcome
	Wait    time.Duration // as the server asked
}

// An Outcome says what may be done after a failure.
type Outcome int

// The outcomes.
const (
	Refused Outcome = iota // trying again would not help
	Busy                   // turned away untouched; it may be sent again
	Lost                   // over, and it may have been done; look first
	Pending                // the server may still be at it, so it must not be sent again
)

func (f *Failure) Error() string {
	if f.Status == 0 {
		return f.Message
	}
	return fmt.Sprintf("%d: %s", f.Status, f.Message)
}

// ClientError reports whether the server answered with a status of 4xx.
func (f *Failure) ClientError() bool {
	return f.Status >= http.StatusBadRequest && f.Status < http.StatusInternalServerError
}

// HasStatus reports whether an error is a failure with one of the statuses.
func HasStatus(err error, statuses ...int) bool {
	f, ok := errors.AsType[*Failure](err)
	return ok && slices.Contains(statuses, f.Status)
}

// MayHaveLanded reports whether an error leaves open what became of a write.
func MayHaveLanded(err error) bool {
	f, ok := errors.AsType[*Failure](err)
	return ok && (f.Outcome == Lost || f.Outcome == Pending)
}

// IsRefusal reports whether the server has understood a request, and turned it down.
func IsRefusal(err error) bool {
	f, ok := errors.AsType[*Failure](err)
	return ok && f.Outcome == Refused && !f.serverError()
}

// serverError reports whether the server answered with a status of 500 or more.
func (f *Failure) serverError() bool { return f.Status >= http.StatusInternalServerError }

// overloaded reports whether the server asked to be left alone for a while.
func (f *Failure) overloaded() bool {
	return f.Outcome == Busy || f.Status == http.StatusServiceUnavailable
}

// statusFailure classes a reply whose status is not a success.
func statusFailure(reply *http.Response) *Failure {
	f := &Failure{Status: reply.StatusCode, Message: http.StatusText(reply.StatusCode)}
	f.Wait, _ = retry.Asked(reply.Header)

	switch reply.StatusCode {
	case http.StatusTooManyRequests:
		f.Outcome = Busy
	case http.StatusBadGateway, http.StatusServiceUnavailable: // a proxy may say so after passing the request on
		f.Outcome = Lost
	case http.StatusGatewayTimeout:
		f.Outcome = Pending
	}

	if to, err := reply.Location(); err == nil {
		f.Message = fmt.Sprintf("redirected to %s://%s%s, which packctl does not follow; "+
			"if that is the tenancy, correct url in the target file", to.Scheme, to.Host, to.EscapedPath())
	}
	return f
}

// connectionFailure classes an error of the connection. A request may have arrived unless no connection was made.
func (c *Client) connectionFailure(err error) *Failure {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}

	if unsent, ok := errors.AsType[signInFailure](err); ok {
		return unsent.Failure
	}

	message := c.quote(err.Error())
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return &Failure{Outcome: Refused, Message: message + "; is the server up, and is url in the target file right?"}
	}
	return &Failure{Outcome: Lost, Message: message}
}
