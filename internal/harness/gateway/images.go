package gateway

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
)

// maxImageBytes is how much of a trial's images is kept: about a hundred screenshots.
const maxImageBytes = 32 << 20

// An album holds a trial's images, by the names of their files. Its zero value is empty.
type album struct {
	files map[string][]byte
	size  int
}

// add keeps a block's images, and notes them in its step. It passes over what is no image, and all that comes once it is full.
func (a *album) add(step *transcript.Step, block wire.Block) {
	for _, image := range block.Images {
		data, err := base64.StdEncoding.DecodeString(image.Data)
		extension, isImage := strings.CutPrefix(http.DetectContentType(data), "image/")
		if err != nil || !isImage || a.size+len(data) > maxImageBytes {
			continue
		}

		if a.files == nil {
			a.files = map[string][]byte{}
		}
		name := fmt.Sprintf("image-%d.%s", len(a.files)+1, extension)
		a.files[name] = data
		a.size += len(data)
		step.Extra.Images = append(step.Extra.Images, transcript.Image{CallID: strings.Clone(block.CallID), File: name})
	}
}
