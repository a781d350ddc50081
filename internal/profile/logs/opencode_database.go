package logs

import (
	"bufio"
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// openCodeQuery gives a line for each message, in the shape of an export that has only that one.
const openCodeQuery = `
SELECT json_object(
	'info', json_object('id', s.id, 'parentID', s.parent_id, 'directory', s.directory),
	'messages', json_array(json_object(
		'info', json(m.data),
		'parts', (SELECT json_group_array(json(data)) FROM (SELECT data FROM part WHERE message_id = m.id ORDER BY id)))))
FROM session s JOIN message m ON m.session_id = s.id
ORDER BY s.time_created, s.id, m.time_created, m.id`

// readDatabase has the program sqlite3 read OpenCode's database, which may be in use.
// If that fails, the file is no log, and the reason is kept.
func (r *Reader) readDatabase(path string, out *emitter) error {
	const instead = "; or save each session with opencode export"

	absolute, err := filepath.Abs(path) // so that it is not taken for an option
	if err != nil {
		return err
	}
	if _, err := exec.LookPath("sqlite3"); err != nil {
		out.log.Foreign = "SQLite, which takes the program sqlite3: install it" + instead
		return nil
	}

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "sqlite3", "-init", os.DevNull, "-batch", "-readonly", "-cmd", ".timeout 5000", absolute, openCodeQuery)
	cmd.Stderr = &complaint
	rows, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}

	if err := r.readLines(bufio.NewReaderSize(rows, bufferSize), out); err != nil {
		cancel()
	}
	if cmd.Wait() != nil {
		reason, _, _ := strings.Cut(strings.TrimSpace(complaint.String()), "\n")
		out.beginLog("", "")
		out.log.Foreign = "SQLite that could not be read to its end as OpenCode's (" + reason + "): check it" + instead
	}
	return nil
}
