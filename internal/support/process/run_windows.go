package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Run runs a command until it exits or ctx ends, and returns its exit code.
// Every process that the command has started is then ended, as it is if we are killed.
func Run(ctx context.Context, c Command) (int, error) {
	job, err := newJob()
	if err != nil {
		return 0, err
	}
	defer windows.CloseHandle(job) //nolint:errcheck // this ends what is left

	cmd := Direct(ctx, c.Argv)
	cmd.Env = append([]string{}, c.Env...) // a nil Env would inherit ours
	cmd.Dir = c.Dir
	cmd.Stdin = c.Stdin
	cmd.Stdout = c.Stdout
	cmd.Stderr = c.Stderr
	cmd.Cancel = func() error { return windows.TerminateJobObject(job, 1) }
	cmd.WaitDelay = grace
	// It must start nothing before it is in the job, and must not get the console's Ctrl-C.
	cmd.SysProcAttr.CreationFlags = windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP

	if err := cmd.Start(); err != nil {
		if c.Stderr != nil {
			fmt.Fprintln(c.Stderr, "toolfit:", err)
		}
		return NotStarted, nil
	}
	if err := resumeIn(job, cmd.Process.Pid); err != nil {
		return 0, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}

	err = cmd.Wait()
	if ctx.Err() != nil {
		return -1, context.Cause(ctx)
	}
	if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return cmd.ProcessState.ExitCode(), err
}

// newJob returns one whose processes end when it is closed.
func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}

	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return job, err
}

// resumeProcess does without the handle of the first thread, which os/exec does not keep.
var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

func resumeIn(job windows.Handle, pid int) error {
	handle, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // nothing can be done about it

	if err := windows.AssignProcessToJobObject(job, handle); err != nil {
		return err
	}
	if status, _, _ := resumeProcess.Call(uintptr(handle)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// Direct returns a command that needs no job, since it is short and starts nothing that lasts. It also
// starts a script for Node.js, and passes arguments to a batch file such as npx.cmd as the text that they are.
func Direct(ctx context.Context, argv []string) *exec.Cmd {
	if isNodeScript(argv[0]) {
		argv = append([]string{"node"}, argv...)
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.SysProcAttr = new(syscall.SysProcAttr)

	extension := strings.ToLower(filepath.Ext(cmd.Path))
	if cmd.Err == nil && (extension == ".cmd" || extension == ".bat") {
		cmd.SysProcAttr.CmdLine, cmd.Err = batchLine(cmd.Path, argv[1:])
		cmd.Path = filepath.Join(os.Getenv("SystemRoot"), "System32", "cmd.exe")
	}
	return cmd
}

// What follows serves only trials, which do not run on Windows.

// Keep is never started here.
func Keep() int { return NotStarted }

// InOwnGroup leaves the command as it is.
func InOwnGroup(*exec.Cmd) {}

// WriteScript writes a file.
func WriteScript(path, text string) error { return os.WriteFile(path, []byte(text), 0o700) }

func processes(string) []process { return nil }

func ownMemory(int) int64 { return 0 }
