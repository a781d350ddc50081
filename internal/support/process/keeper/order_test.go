package keeper

import (
	"bytes"
	"fmt"
	"testing"
)

func FuzzAnOrderReadsBack(f *testing.F) {
	f.Add("sh", "A=\x00\n", "", 8080, 30)
	f.Fuzz(func(t *testing.T, program, variable, dir string, port, cut int) {
		o := Order{Argv: []string{program, ""}, Env: []string{variable}, Dir: dir, Ports: []int{port}}
		data := o.Encode()

		back, err := readOrder(bytes.NewReader(data))
		if err != nil || fmt.Sprintf("%#v", back) != fmt.Sprintf("%#v", o) {
			t.Errorf("got %#v, %v", back, err)
		}
		if cut >= 0 && cut < len(data) {
			if _, err := readOrder(bytes.NewReader(data[:cut])); err == nil {
				t.Errorf("the first %d bytes pass for an order", cut)
			}
		}
	})
}
