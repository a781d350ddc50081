package profile

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"toolfit/internal/model/conversation"
	"toolfit/internal/model/price"
	"toolfit/internal/profile/logs"
	"toolfit/internal/support/lazyregexp"
)

// requestsOnPage is how many of a log's are read at a time.
const requestsOnPage = 100

// Steps are one page of a log.
type Steps struct {
	Conversation conversation.Conversation
	// Earlier and Later are places on the pages around it, or 0 where there is none.
	Earlier, Later int
}

// StepID returns the id that the first entry at a place has on its page.
func StepID(place int) string { return fmt.Sprint("at-", place) }

// Steps reads the page that holds a place of the profile's one log, and marks the findings on it.
// Whole returns the address of an entry's text, by the number that EntryText takes.
func (p *Profile) Steps(place int, prices *price.Table, whole func(number int) string) (*Steps, error) {
	r := &stepReader{wanted: place, whole: whole, notes: map[int][]noteOfFinding{}}
	for i, finding := range p.Findings {
		for _, at := range finding.places {
			r.notes[at] = append(r.notes[at], noteOfFinding{kind: finding.Kind, text: fmt.Sprintf("Part of finding %d: %s.", i+1, finding.Kind)})
		}
	}

	r.startPage(0)
	if _, err := new(logs.Reader).Read(p.Files[0].Path, r.add); err != nil {
		return nil, err
	}

	// A request's usage is final only now.
	pricing := newAggregator(prices.Find, Options{})
	for turn, request := range r.requestOf {
		turn.Usage = request.Usage
		turn.Seconds = request.Seconds
		turn.Cost = pricing.cost(request, request.Usage).total().cost()
	}
	return &r.Steps, nil
}

// entryOfFinding says which of the entries at a place a finding is about, where that is not any of them.
var entryOfFinding = map[string]logs.Kind{
	kindLoop: logs.Call, kindRetyped: logs.Call, kindBulkResult: logs.Result, kindReread: logs.Result, kindFailing: logs.Result,
}

type noteOfFinding struct{ kind, text string }

// A stepReader keeps one page at a time, until it has the one that is wanted.
type stepReader struct {
	Steps
	wanted int
	whole  func(number int) string
	notes  map[int][]noteOfFinding // by place

	events, requests int
	start, lastPlace int // the places of the page's first request, and of its latest entry
	allowance        conversation.Allowance
	requestOf        map[*conversation.Turn]*logs.Request
	latest           map[string]*conversation.Turn // of each thread
}

func (r *stepReader) startPage(place int) {
	if place > 0 {
		r.Earlier = max(r.start, 1)
	}
	r.start = place
	r.Conversation = conversation.Conversation{{}}
	r.allowance = conversation.Allowance{}
	r.requestOf = map[*conversation.Turn]*logs.Request{}
	r.latest = map[string]*conversation.Turn{}
}

func (r *stepReader) add(e *logs.Event) {
	r.events++
	switch {
	case r.Later > 0, e.Kind == logs.NewTools:
	case e.Kind == logs.Asked:
		r.addRequest(e)
	default:
		r.addEntry(e)
	}
}

func (r *stepReader) addRequest(e *logs.Event) {
	if len(r.requestOf) >= requestsOnPage && e.Place > r.lastPlace {
		if e.Place > r.wanted {
			r.Later = e.Place
			return
		}
		r.startPage(e.Place)
	}

	r.requests++
	turn := &conversation.Turn{Number: r.requests, Thread: strings.Clone(e.Thread)}
	r.Conversation = append(r.Conversation, turn)
	r.requestOf[turn] = e.Request
	r.latest[turn.Thread] = turn
}

func (r *stepReader) addEntry(e *logs.Event) {
	entry := entryOf(e)
	if e.Place > r.lastPlace {
		entry.ID = StepID(e.Place)
		r.lastPlace = e.Place
	}

	for _, note := range r.notes[e.Place] {
		about, isKnown := entryOfFinding[note.kind]
		isMeant := !isKnown || e.Kind == about
		if isMeant && !slices.Contains(entry.Notes, note.text) {
			entry.Notes = append(entry.Notes, note.text)
		}
	}

	r.allowance.Fit(entry, func() string { return r.whole(r.events) })
	turn := cmp.Or(r.latest[e.Thread], r.Conversation[len(r.Conversation)-1])
	turn.Entries = append(turn.Entries, entry)
}

// EntryText returns all the text of a log's entry, and false if there is no such entry.
func EntryText(path string, number int) (text string, found bool, err error) {
	events := 0
	_, err = new(logs.Reader).Read(path, func(e *logs.Event) {
		events++
		if events == number {
			text = entryOf(e).Text()
			found = true
		}
	})
	return text, found, err
}

var entryKinds = map[logs.Kind]conversation.Kind{
	logs.Said: conversation.Said, logs.Thought: conversation.Thought, logs.Call: conversation.Call, logs.Result: conversation.Result,
	logs.Prompt: conversation.Prompt, logs.Skill: conversation.Skill, logs.Reminder: conversation.Reminder,
	logs.Summary: conversation.Summary, logs.Compaction: conversation.Compaction,
}

// entryOf copies all that it takes from the event.
func entryOf(e *logs.Event) *conversation.Entry {
	texts := []string{e.Text.Text()}
	var images []conversation.Image
	if e.Parts != "" {
		texts, images = readParts(e.Parts)
	} else if e.Text == "" && e.Bytes > 0 {
		images = []conversation.Image{{}}
	}

	entry := conversation.NewEntry(entryKinds[e.Kind], "", strings.Clone(strings.Join(texts, "\n")))
	entry.Images = images
	entry.Failed = e.Failed && e.Kind == logs.Result
	if e.Kind == logs.Call {
		entry.Tool = strings.Clone(e.Tool)
	}
	return entry
}

// imageData matches the addresses that a page may show as they are. It leaves out SVG, which can hold a script.
var imageData = lazyregexp.New(`^data:image/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+$`)

func readParts(parts logs.Raw) (texts []string, images []conversation.Image) {
	for part := range parts.Items() {
		if !strings.Contains(part.Get("type").Inner(), "image") {
			texts = append(texts, cmp.Or(part.Get("text"), part).Text())
			continue
		}

		address := part.Get("image_url").Text()
		if source := part.Get("source"); source != "" {
			address = "data:" + source.Get("media_type").Text() + ";base64," + source.Get("data").Text()
		}

		var image conversation.Image
		if imageData.MatchString(address) {
			image.URL = template.URL(strings.Clone(address))
		}
		images = append(images, image)
	}
	return texts, images
}
