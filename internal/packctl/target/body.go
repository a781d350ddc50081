package target

import (
	"bytes"
	"mime/multipart"
	"net/textproto"

	"toolfit/internal/packctl/value"
)

// A Form is the body of an upload.
type Form struct {
	Values value.Object

	Field     string // under which the content is sent
	Name      string // of the file
	MediaType string
	Content   func() ([]byte, error)
}

// encodeBody returns what a call sends. The media type is "" if it sends nothing.
func encodeBody(call Call) (data []byte, mediaType string, err error) {
	switch body := call.Body.(type) {
	case nil:
		return nil, "", nil
	case *Form:
		return body.encode()
	}
	return value.Encode(call.Body), "application/json", nil
}

// encode puts the content last, since servers store it as it comes, with the values that they have by then.
func (f *Form) encode() (data []byte, mediaType string, err error) {
	content, err := f.Content()
	if err != nil {
		return nil, "", err
	}

	// Writing to a buffer cannot fail.
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, name := range value.SortedKeys(f.Values) {
		if v := f.Values[name]; v != nil {
			_ = form.WriteField(name, value.Text(v))
		}
	}

	file, _ := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition(f.Field, f.Name)},
		"Content-Type":        {f.MediaType},
	})
	_, _ = file.Write(content)
	_ = form.Close()
	return body.Bytes(), form.FormDataContentType(), nil
}
