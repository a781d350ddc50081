package builtin

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"toolfit/internal/harness/sandbox"
	"toolfit/internal/harness/surface"
	"toolfit/internal/model/offer"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/process"
	"toolfit/internal/support/skillfile"
)

const (
	// maxResult is the same for every tool, so that it favours no surface.
	maxResult = 200_000
	maxImage  = 3 << 20
	// maxCommandTime lets a model go on after a command that hangs.
	maxCommandTime = 2 * time.Minute
)

type object = map[string]any

type tool struct {
	transcript.Tool
	run      func(ctx context.Context, arguments json.RawMessage) (wire.Block, error)
	deferred bool // the model has not loaded its schema yet
}

func (l *loop) add(t *tool) {
	l.tools[t.Name] = t
	if !t.deferred {
		l.talk.Tools = append(l.talk.Tools, t.Tool)
	}
}

// addOwn adds a tool whose arguments are all required strings.
func (l *loop) addOwn(name, description string, params []string, run func(context.Context, map[string]string) (wire.Block, error)) {
	properties := object{}
	for _, param := range params {
		properties[param] = object{"type": "string"}
	}
	schema, _ := json.Marshal(object{"type": "object", "properties": properties, "required": params})

	runWithStrings := func(ctx context.Context, arguments json.RawMessage) (wire.Block, error) {
		var given object
		_ = json.Unmarshal(arguments, &given)

		args := map[string]string{}
		for _, param := range params {
			text, ok := given[param].(string)
			if !ok {
				return wire.Block{}, fmt.Errorf("%s needs the string %q", name, param)
			}
			args[param] = text
		}
		return run(ctx, args)
	}
	l.add(&tool{Tool: transcript.Tool{Name: name, Description: description, Schema: schema}, run: runWithStrings})
}

func (l *loop) addOwnTools() {
	l.addOwn("read", "Read a text file or look at an image.", []string{"path"}, l.read)
	l.addOwn("write", "Write a text file in the work folder, replacing it if it exists.", []string{"path", "content"}, l.write)
	if l.Shell {
		l.addOwn("shell", "Run a Bash command in the work folder, and return what it prints.", []string{"command"}, l.shell)
	}
	if len(l.Skills) > 0 {
		description := "Load a skill's instructions. Do so before a task that a skill covers. The skills:"
		for _, skill := range l.Skills {
			description += offer.Skill(skill.Name, skill.Description)
		}
		l.addOwn("skill", description, []string{"name"}, l.skill)
	}
}

func (l *loop) read(_ context.Context, args map[string]string) (wire.Block, error) {
	file, err := os.Open(surface.Locate(args["path"], l.Work, l.Home))
	if err != nil {
		return wire.Block{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxImage))
	if err != nil {
		return wire.Block{}, err
	}

	kind := http.DetectContentType(data)
	isWholeImage := (kind == "image/png" || kind == "image/jpeg") && len(data) < maxImage
	if !isWholeImage {
		return wire.Block{Text: string(data)}, nil
	}
	result := wire.Block{Text: args["path"]}
	attach(&result, data)
	return result, nil
}

func (l *loop) write(_ context.Context, args map[string]string) (wire.Block, error) {
	path := surface.Locate(args["path"], l.Work, l.Home)
	if !sandbox.Within(path, l.Work) {
		return wire.Block{}, fmt.Errorf("%s is outside the work folder", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return wire.Block{}, err
	}
	return wire.Block{Text: "Wrote " + args["path"]}, os.WriteFile(path, []byte(args["content"]), 0o644)
}

func (l *loop) shell(ctx context.Context, args map[string]string) (wire.Block, error) {
	ctx, cancel := context.WithTimeout(ctx, maxCommandTime)
	defer cancel()

	var output head
	cmd := exec.CommandContext(ctx, "bash", "--noprofile", "--norc", "-c", args["command"])
	cmd.Dir = l.Work
	cmd.Stdout = &output
	cmd.Stderr = &output
	process.InOwnGroup(cmd)
	cmd.WaitDelay = 200 * time.Millisecond // a daemon that it started may keep the pipe open

	err := cmd.Run()
	switch {
	case cmd.ProcessState == nil:
		return wire.Block{}, err
	case ctx.Err() != nil:
		return wire.Block{Text: fmt.Sprintf("Stopped after %v\n%s", maxCommandTime, output), Failed: true}, nil
	case !cmd.ProcessState.Success():
		return wire.Block{Text: fmt.Sprintf("Exit code %d\n%s", cmd.ProcessState.ExitCode(), output), Failed: true}, nil
	}
	return wire.Block{Text: string(output)}, nil
}

// A head keeps enough of what is written to it to tell that it was too much.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	room := maxResult + 1 - len(*h)
	*h = append(*h, p[:min(len(p), room)]...)
	return len(p), nil
}

func (l *loop) skill(_ context.Context, args map[string]string) (wire.Block, error) {
	name := strings.TrimPrefix(args["name"], "/")
	for _, skill := range l.Skills {
		if skill.Name == name {
			read, err := skillfile.Read(skill.Dir)
			if err != nil {
				return wire.Block{}, err
			}
			return wire.Block{Text: "The skill's folder is " + skill.Dir + "\n\n" + read.Body}, nil
		}
	}
	return wire.Block{}, fmt.Errorf("there is no skill named %s", args["name"])
}
