//go:build unix

package process

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
)

// sendListener opens a port in the keeper's network and sends it out.
func sendListener(control *os.File, port int) error {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("cannot forward port %d into the sandbox, which may open no port under 1024; "+
			"serve it on a higher one, or give the arm network: true", port)
	}
	if err != nil {
		return fmt.Errorf("cannot forward port %d into the sandbox: %w", port, err)
	}
	defer listener.Close()
	raw, err := listener.SyscallConn()
	if err != nil {
		return err
	}
	var sent error
	err = raw.Control(func(fd uintptr) {
		sent = syscall.Sendmsg(int(control.Fd()), []byte{0}, syscall.UnixRights(int(fd)), nil, 0)
	})
	return errors.Join(err, sent)
}

func receiveListener(control *net.UnixConn) (net.Listener, error) {
	rights := make([]byte, syscall.CmsgSpace(4))
	_, n, _, _, err := control.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:n])
	if err != nil || len(messages) != 1 {
		return nil, errors.Join(io.ErrUnexpectedEOF, err)
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fds[0]), "listener")
	defer file.Close()
	return net.FileListener(file)
}

// forward joins each connection made inside a jail to the same port outside.
func forward(listener net.Listener, address string) {
	for {
		inside, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer inside.Close()
			outside, err := net.Dial("tcp", address)
			if err != nil {
				return
			}
			defer outside.Close()
			go func() {
				_, _ = io.Copy(outside, inside)
				_ = outside.(*net.TCPConn).CloseWrite()
			}()
			_, _ = io.Copy(inside, outside)
		}()
	}
}
