package relay

import (
	"fmt"

	"toolfit/internal/support/jsonspan"
	"toolfit/internal/support/phrase"
)

// A savedFile is what the model is told of a file. As JSON, it stands in structured content for what went to disk.
type savedFile struct {
	Path    string `json:"_saved"`
	Outline string `json:"outline"`
}

// shorten saves a result that is over the limit, and returns what the client gets instead; or else "".
func (r *relay) shorten(tool string, result jsonspan.Value) string {
	b := r.disk.bodyOf(result)
	defer b.close()
	if b.size() <= r.Limit {
		return ""
	}

	files, err := r.saveBody(tool, b)
	if err != nil { // the call has had its effect, so its result must not be lost
		fmt.Fprintf(r.Log, "toolfit relay: a result of %s could not be saved, and passes whole: %v\n", tool, err)
		return ""
	}
	if b.resource != "" && len(b.blocks) == 1 {
		files[0].Outline += "\nIt is the resource " + clip(b.resource, shownBytes)
	}

	var text string
	for _, file := range files {
		text += file.Outline + "\n"
	}
	text += "Read parts with " + r.catalog.queryName() + ", or pass it on with " + diskArgument + "."
	blocks := []string{textBlock(text)}
	for _, other := range b.others {
		blocks = append(blocks, other.Raw())
	}

	short := setMember(without(result, "content", "structuredContent"), "content", jsonArray(blocks))
	if b.structured.Exists() { // some clients show the model only this
		short = setMember(short, "structuredContent", encode(files[len(files)-1]))
	}
	return short
}

// The bytes that an outline may take, if it is the only one and if it is one of two.
const (
	outlineBudget       = 600
	sharedOutlineBudget = 250
)

// saveBody saves the text, and the structured content if that says something else.
func (r *relay) saveBody(tool string, b *body) ([]savedFile, error) {
	type content struct {
		text   jsonspan.Value
		isJSON bool
	}
	text, isJSON := b.text()
	plain := content{text: text, isJSON: isJSON}
	structured := content{text: b.structured, isJSON: true}

	var contents []content
	budget := outlineBudget
	switch {
	case !text.Exists():
		contents = []content{structured}
	case !b.structured.Exists() || b.repeats(text, isJSON):
		contents = []content{plain}
	default:
		contents = []content{plain, structured}
		budget = sharedOutlineBudget
	}

	var files []savedFile
	for _, c := range contents {
		file, err := r.saveFile(tool, c.text, c.isJSON, budget)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (r *relay) saveFile(tool string, text jsonspan.Value, isJSON bool, budget int) (savedFile, error) {
	extension := ".txt"
	outline := outlineText
	if isJSON {
		extension = ".json"
		outline = outlineJSON
	}

	path, err := r.disk.save(tool, extension, text)
	if err != nil {
		return savedFile{}, err
	}
	heading := fmt.Sprintf("Saved whole to %s (%s bytes).\n", path, phrase.Number(text.Size()))
	return savedFile{Path: path, Outline: heading + outline(text, budget)}, nil
}
