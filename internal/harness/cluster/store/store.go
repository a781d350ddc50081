// Package store is the blob store that a cluster's clients and workers share:
//
//	experiments/DIGEST.zip
//	runs/RUN/START/request.json                  what the user asked for
//	               survey.json                   what a worker found
//	               plan.json                     what the user approved
//	               spend/TRIAL/ATTEMPT.jsonl     each paid reply of an attempt, as it came
//	               files/TRIAL/ATTEMPT.zip       the trial's folder
//	               results/TRIAL.json            written last, and once: with it, the trial is finished
//	               ending.json                   how the start ended
//
// START counts a run's starts from 1, and TRIAL is AGENT/MODEL/TASK/ARM/N. Nothing is ever deleted.
package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"

	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	_ "gocloud.dev/blob/gcsblob" // gs://
	_ "gocloud.dev/blob/s3blob"  // s3://
	"gocloud.dev/gcerrors"

	"toolfit/internal/support/usererror"
)

// Format is the version of every JSON file in the store.
const Format = 1

// A Store is safe for concurrent use. For something that is not there, its error is fs.ErrNotExist.
type Store struct {
	// Dir is the store's folder, if it is on this machine.
	Dir string

	bucket *blob.Bucket
}

// Open opens the store at a URL, and makes sure that it answers.
func Open(ctx context.Context, address string) (*Store, error) {
	const spelling = "--store must be written like file:///srv/toolfit, s3://BUCKET?region=REGION or gs://BUCKET"

	parsed, err := url.Parse(address)
	if err != nil || !blob.DefaultURLMux().ValidBucketScheme(parsed.Scheme) {
		return nil, usererror.Errorf(spelling)
	}
	if parsed.User != nil {
		return nil, usererror.Errorf("--store holds a credential; give that in the environment, as the store's own programs take it")
	}

	s := new(Store)
	if parsed.Scheme == fileblob.Scheme {
		if parsed.Host != "" && parsed.Host != "." { // it would be dropped without a word
			return nil, usererror.Errorf(spelling)
		}
		s.Dir, _ = filepath.Abs(parsed.Host + parsed.Path)

		// A file is written beside its place, since it cannot be renamed from another disk.
		query := parsed.Query()
		query.Set("no_tmp_dir", "true")
		query.Set("create_dir", "true")
		query.Set("metadata", "skip")
		parsed.RawQuery = query.Encode()
	}

	if s.bucket, err = blob.OpenBucket(ctx, parsed.String()); err != nil {
		return nil, usererror.Errorf("--store: %v", err)
	}
	if _, err := s.bucket.IsAccessible(ctx); err != nil {
		s.Close()
		return nil, fmt.Errorf("the store does not answer: %w", err)
	}
	return s, nil
}

// Close frees the store's connections.
func (s *Store) Close() { s.bucket.Close() }

func (s *Store) get(ctx context.Context, name string) ([]byte, error) {
	data, err := s.bucket.ReadAll(ctx, name)
	if gcerrors.Code(err) == gcerrors.NotFound {
		return nil, fmt.Errorf("the store has no %s: %w", name, fs.ErrNotExist)
	}
	return data, err
}

// A mode says whether a write may replace what is there.
type mode bool

const (
	replace mode = false
	// create makes the error fs.ErrExist if the name is taken.
	create mode = true
)

func (s *Store) put(ctx context.Context, name string, data []byte, m mode) error {
	err := s.bucket.WriteAll(ctx, name, data, &blob.WriterOptions{ContentType: "application/octet-stream", IfNotExist: m == create})
	if gcerrors.Code(err) == gcerrors.FailedPrecondition {
		return fmt.Errorf("the store has %s already: %w", name, fs.ErrExist)
	}
	return err
}

// list returns the names that have a prefix. With a delimiter, it returns the folders right under that.
func (s *Store) list(ctx context.Context, prefix, delimiter string) (names []string, err error) {
	const pageSize = 10_000 // a folder on disk is walked once for each page

	for token := blob.FirstPageToken; len(token) > 0; {
		var page []*blob.ListObject
		if page, token, err = s.bucket.ListPage(ctx, token, pageSize, &blob.ListOptions{Prefix: prefix, Delimiter: delimiter}); err != nil {
			return nil, err
		}
		for _, object := range page {
			names = append(names, object.Key)
		}
	}
	return names, nil
}

// A document is a JSON file of the store.
type document[T any] struct {
	Format  int `json:"format"`
	Content *T  `json:"content"`
}

func read[T any](ctx context.Context, s *Store, name string) (*T, error) {
	data, err := s.get(ctx, name)
	if err != nil {
		return nil, err
	}

	var d document[T]
	err = json.Unmarshal(data, &d)
	switch {
	case d.Format > Format:
		return nil, usererror.Errorf("%s in the store is format %d, and this toolfit reads up to %d; upgrade toolfit", name, d.Format, Format)
	case err != nil || d.Content == nil:
		return nil, damaged(name, err)
	}
	return d.Content, nil
}

func write[T any](ctx context.Context, s *Store, name string, content *T, m mode) error {
	data, err := json.Marshal(document[T]{Format: Format, Content: content})
	if err != nil {
		return err
	}
	return s.put(ctx, name, data, m)
}

// damaged takes a cause, which may be nil.
func damaged(name string, cause error) error {
	return errors.Join(fmt.Errorf("%s in the store is damaged, or toolfit did not write it", name), cause)
}
