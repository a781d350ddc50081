// Package loopback deals with ports on this machine's own address.
package loopback

import (
	"net"
	"net/url"
	"strconv"
	"sync"

	"toolfit/internal/support/lazyregexp"
)

// Listen opens a new port.
func Listen() (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") }

// Port returns the port of a URL on this machine, or 0.
func Port(address string) int {
	parsed, err := url.Parse(address)
	if err != nil {
		return 0
	}
	if host := parsed.Hostname(); host != "localhost" && host != "127.0.0.1" {
		return 0
	}
	port, _ := strconv.Atoi(parsed.Port())
	return port
}

var hostAndPort = lazyregexp.New(`\b(?:localhost|127\.0\.0\.1):(\d{1,5})\b`)

// PortsIn returns the ports that texts of a user's name. An address may stand
// anywhere in one, as in "--db=postgres://localhost:5432/shop".
func PortsIn(texts ...string) (ports []int) {
	for _, text := range texts {
		for _, match := range hostAndPort.FindAllStringSubmatch(text, -1) {
			port, _ := strconv.Atoi(match[1])
			ports = append(ports, port)
		}
	}
	return ports
}

// WithoutPorts writes every address on this machine as a plain "localhost".
func WithoutPorts(text string) string { return hostAndPort.ReplaceAllString(text, "localhost") }

// reserved holds the ports that we have handed to programs, which may not have opened them yet.
var reserved sync.Map

// Reserve returns a free port for another program to open.
func Reserve() (port int, release func(), err error) {
	for {
		listener, err := Listen()
		if err != nil {
			return 0, nil, err
		}
		port := listener.Addr().(*net.TCPAddr).Port
		listener.Close()

		if _, taken := reserved.LoadOrStore(port, true); !taken {
			return port, func() { reserved.Delete(port) }, nil
		}
	}
}
