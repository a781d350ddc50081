package target

import (
	"bytes"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"strconv"

	"toolfit/internal/packctl/value"
)

const jsonType = "application/json"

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

	if call.Request.Form {
		values := url.Values{}
		addFormValues(values, "", call.Body)
		return []byte(values.Encode()), "application/x-www-form-urlencoded", nil
	}
	return value.Encode(call.Body), jsonType, nil
}

// addFormValues spells a value as most servers of forms take it: a[b]=1 for an object, a=1&a=2 for a plain list, and a[0][b]=1 for others.
func addFormValues(values url.Values, name string, v any) {
	switch v := v.(type) {
	case value.Object:
		for key, item := range v {
			if name != "" {
				key = name + "[" + key + "]"
			}
			addFormValues(values, key, item)
		}
	case []any:
		for i, item := range v {
			if _, isObject := item.(value.Object); isObject {
				addFormValues(values, name+"["+strconv.Itoa(i)+"]", item)
			} else {
				addFormValues(values, name, item)
			}
		}
	default:
		values.Add(name, value.Text(v))
	}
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
