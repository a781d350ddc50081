package keeper

import (
	"io"
	"strconv"
)

// An Order is what a keeper is told. It goes over a socket, so that the environment shows in no process list.
type Order struct {
	Argv, Env []string
	// Path has the folders in which a bare name is looked up.
	Path  []string
	Dir   string
	Ports []int
}

// An order is written as lists of texts. Each list and each text starts with its length, in this many digits.
const digits = 10

// Encode returns the order as a keeper reads it.
func (o Order) Encode() []byte {
	var ports []string
	for _, port := range o.Ports {
		ports = append(ports, strconv.Itoa(port))
	}

	var data []byte
	for _, list := range [][]string{o.Argv, o.Env, o.Path, {o.Dir}, ports} {
		data = appendLength(data, len(list))
		for _, text := range list {
			data = append(appendLength(data, len(text)), text...)
		}
	}
	return data
}

func appendLength(data []byte, length int) []byte {
	padded := "0000000000" + strconv.Itoa(length)
	return append(data, padded[len(padded)-digits:]...)
}

func readOrder(r io.Reader) (o Order, err error) {
	var dir, ports []string
	for _, list := range []*[]string{&o.Argv, &o.Env, &o.Path, &dir, &ports} {
		if *list, err = readList(r); err != nil {
			return o, err
		}
	}

	o.Dir = dir[0]
	for _, text := range ports {
		port, _ := strconv.Atoi(text) // Encode has written it
		o.Ports = append(o.Ports, port)
	}
	return o, nil
}

func readList(r io.Reader) (list []string, err error) {
	count, err := readLength(r)
	if err != nil {
		return nil, err
	}

	for range count {
		length, err := readLength(r)
		if err != nil {
			return nil, err
		}
		text := make([]byte, length)
		if _, err := io.ReadFull(r, text); err != nil {
			return nil, err
		}
		list = append(list, string(text))
	}
	return list, nil
}

func readLength(r io.Reader) (int, error) {
	var text [digits]byte
	if _, err := io.ReadFull(r, text[:]); err != nil {
		return 0, err
	}
	return strconv.Atoi(string(text[:]))
}
