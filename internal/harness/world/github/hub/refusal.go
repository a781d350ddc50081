package hub

import (
	"fmt"
	"net/http"
	"strconv"
)

// A refusal is an error as GitHub words it.
type refusal struct {
	status  int
	message string
	detail  object // of a failed validation
}

func (r *refusal) Error() string { return r.message }

// view returns the body of REST's reply.
func (r *refusal) view() object {
	view := object{
		"message":           r.message,
		"documentation_url": "https://docs.github.com/rest",
		"status":            strconv.Itoa(r.status),
	}
	if r.detail != nil {
		view["errors"] = []any{r.detail}
	}
	return view
}

var errNotFound = refuse(http.StatusNotFound, "Not Found")

func refuse(status int, format string, args ...any) error {
	return &refusal{status: status, message: fmt.Sprintf(format, args...)}
}

func unprocessable(format string, args ...any) error {
	return refuse(http.StatusUnprocessableEntity, format, args...)
}

func validationFailed(detail object) error {
	return &refusal{status: http.StatusUnprocessableEntity, message: "Validation Failed", detail: detail}
}

// invalid is a failed validation that names a field, and one of GitHub's codes.
func invalid(resource, field, code string) error {
	return validationFailed(object{"resource": resource, "field": field, "code": code})
}

// rejected is a failed validation with a message of its own.
func rejected(resource, format string, args ...any) error {
	return validationFailed(object{"resource": resource, "code": "custom", "message": fmt.Sprintf(format, args...)})
}
