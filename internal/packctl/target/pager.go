package target

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/lazyregexp"
)

// A pager reads one list to its end.
type pager struct {
	*Client
	kind  *platform.Kind
	call  Call
	shape func(item any) any // turns an item into an object of the kind; may be nil
	found map[string]*Object // by id; it may hold those of other lists

	items int             // on the pages so far
	seen  map[string]bool // the cursors and addresses that have been followed
}

var errShortList = errors.New("the server's pages leave objects out")

// readAll reads the list, and does so again if it falls short of its total, as it may while someone adds to it.
func (p *pager) readAll(ctx context.Context) (err error) {
	const tries = 3

	all := p.found
	for range tries {
		p.found = map[string]*Object{}
		p.items = 0
		if err = p.readOnce(ctx); !errors.Is(err, errShortList) {
			break
		}
	}
	maps.Copy(all, p.found)
	return err
}

// readOnce reads until the cursor or the links end, the total is reached, a page is not
// found, or one has nothing new. A short page proves nothing, since servers cap the size silently.
func (p *pager) readOnce(ctx context.Context) error {
	request := p.call.Request
	p.seen = map[string]bool{}
	p.call.Extra = maps.Collect(maps.All(p.call.Extra))
	p.call.Extra["cursor"] = nil

	first := 1
	if request.FirstPage != nil {
		first = *request.FirstPage
	}

	for page := first; ; page++ {
		before := len(p.found)
		answer, err := p.readPage(ctx, page)
		pastTheEnd := page > first && p.isNumbered() && HasStatus(err, http.StatusNotFound)
		if pastTheEnd {
			break
		}
		if err != nil {
			return err
		}

		more, err := p.turn(answer, len(p.found) > before)
		if err != nil {
			return err
		}
		if !more {
			break
		}
	}
	return p.readPageZero(ctx)
}

func (p *pager) isNumbered() bool {
	return p.call.Request.PagesBy("page") || p.call.Request.PagesBy("offset")
}

// readPageZero asks for it unless the platform file says where pages start. A server that
// counts from 1 refuses it or gives page 1 again, and with one that counts from 0, nothing is missed.
func (p *pager) readPageZero(ctx context.Context) error {
	request := p.call.Request
	if request.FirstPage != nil || !request.PagesBy("page") {
		return nil
	}

	_, err := p.readPage(ctx, 0)
	if IsRefusal(err) || HasStatus(err, http.StatusInternalServerError) {
		return nil
	}
	return err
}

func (p *pager) readPage(ctx context.Context, page int) (reply, error) {
	p.call.Extra["page"] = page
	p.call.Extra["offset"] = p.items
	answer, err := p.read(ctx, p.call)
	if err != nil {
		return reply{}, err
	}

	items, err := p.itemsIn(answer)
	if err != nil {
		return reply{}, err
	}
	p.items += len(items)

	for _, item := range items {
		if p.shape != nil {
			item = p.shape(item)
		}
		o, err := NewObject(p.kind, item, p.call.Object)
		if err != nil {
			return reply{}, err
		}
		if o != nil {
			p.found[o.ID] = o
		}
	}

	if len(p.found) > MaxObjects {
		return reply{}, fmt.Errorf("more than the limit of %d objects", MaxObjects)
	}
	return answer, nil
}

func (p *pager) itemsIn(answer reply) ([]any, error) {
	result, err := p.result(p.call.Request, answer.body, p.call.Object)
	if err != nil {
		return nil, err
	}

	if object, isObject := result.(value.Object); isObject && p.kind.Single {
		return []any{object}, nil
	}
	items, isList := result.([]any)
	if !isList { // to take this for an empty list would create everything twice
		return nil, errors.New("the result is not a list; check reply in the platform file")
	}
	return items, nil
}

// turn prepares the call for the page after this reply's, and reports whether there is one.
func (p *pager) turn(answer reply, hadNew bool) (more bool, err error) {
	request := p.call.Request
	switch {
	case request.Next.Set():
		return p.followCursor(answer)
	case !p.isNumbered():
		return p.followLink(answer)
	case request.Total.Set():
		return p.isShortOfTotal(answer, hadNew)
	}
	return hadNew, nil
}

func (p *pager) followCursor(answer reply) (more bool, err error) {
	cursor, err := p.call.Request.Next.Run(answer.body, headersOf(answer))
	text := value.Text(cursor)
	if err != nil || text == "" || cursor == any(false) {
		return false, err
	}
	if p.seen[text] {
		return false, errors.New("the server gave the same cursor twice; check next and {cursor} in the platform file")
	}

	p.seen[text] = true
	p.call.Extra["cursor"] = cursor
	return true, nil
}

// followLink goes by the header Link.
func (p *pager) followLink(answer reply) (more bool, err error) {
	link := nextLink(answer.header)
	if link == "" {
		return false, nil
	}
	next, err := answer.follow(link)
	if err != nil {
		return false, errors.New("the header Link has no valid address for the next page")
	}
	if p.seen[next.RequestURI()] {
		return false, errors.New("the header Link leads to the same page twice")
	}

	p.seen[next.RequestURI()] = true
	p.call.url = next
	return true, nil
}

// follow returns an address that a reply has named. Only its path and query are taken, since
// the token must not go to another host, and a server behind a proxy may not know its own.
func (r reply) follow(address string) (*url.URL, error) {
	named, err := r.url.Parse(address)
	if err != nil {
		return nil, err
	}
	return &url.URL{Scheme: r.url.Scheme, Host: r.url.Host, Path: named.Path, RawPath: named.RawPath, RawQuery: named.RawQuery}, nil
}

var (
	// linkValue has a group for the address and one for the parameters (RFC 8288).
	linkValue = lazyregexp.New(`<([^>]*)>((?:"[^"]*"|[^",<])*)`)
	relation  = lazyregexp.New(`(?i);\s*rel\s*=\s*("[^"]*"|[^\s;]+)`)
)

func nextLink(header http.Header) string {
	for _, link := range linkValue.FindAllStringSubmatch(strings.Join(header.Values("Link"), ","), -1) {
		rel := relation.FindStringSubmatch(link[2])
		if rel != nil && slices.Contains(strings.Fields(strings.ToLower(strings.Trim(rel[1], `"`))), "next") {
			return link[1]
		}
	}
	return ""
}

// isShortOfTotal fails if the pages end before the total, since what they leave out would be created again.
func (p *pager) isShortOfTotal(answer reply, hadNew bool) (bool, error) {
	result, err := p.call.Request.Total.Run(answer.body, headersOf(answer))
	if err != nil {
		return false, err
	}
	total, told := countOf(result)
	if !told {
		return hadNew, nil
	}

	if p.items < total && !hadNew {
		return false, fmt.Errorf("%w: it counts %d, and they end after %d", errShortList, total, p.items)
	}
	return p.items < total, nil
}

// headersOf returns a reply's headers for jq, with their names in small letters.
func headersOf(answer reply) value.Object {
	headers := value.Object{}
	for name := range answer.header {
		headers[strings.ToLower(name)] = answer.header.Get(name)
	}
	return headers
}
