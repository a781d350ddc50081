package csvfile

import (
	"fmt"
	"testing"

	. "toolfit/internal/support/testkit"
	"toolfit/internal/support/usererror"
)

func TestParseRecords(t *testing.T) {
	for _, text := range []string{
		"name,age\na,1\n\"b,c\",2",
		"Staff\r\n\r\nNAME;Age;\r\na;1;\r\n;;\r\nb,c;2;\r\n",
		"Staff,\nname,age\na,1\n\"b,c\",2",
		"name, age\na, 1\n\"b,c\", 2",
		"name\tage\ra\t1\rb,c\t2",
	} {
		for _, known := range [][]string{{"name", "age"}, nil} {
			all, err := ParseRecords("f", text, known)
			Must(t, err)
			header, records := all.Header, all.Rows
			Equal(t, "the cells of "+text, fmt.Sprint(records[0].Cells[:2], records[1].Cells[:2], len(records)), "[a 1] [b,c 2] 2")
			if known != nil {
				Equal(t, "the header", fmt.Sprint(header[:2]), "[name age]")
			}
		}
	}

	_, err := ParseRecords("f", "name,age\na,1,5", nil)
	Fails(t, err, "f:2", "cell 3 has no column")
	_, err = ParseRecords("f", "name,age\na,1\nTotal", nil)
	Fails(t, err, "f:3", "ends before the column age")
}

func readSheet(text string) (*Sheet, error) {
	return ParseSheet("f", text, []string{"name"}, []string{"name", "cost", "input_tokens"})
}

func TestNumbersInASheet(t *testing.T) {
	for text, want := range map[string]string{
		"name,cost\na,1.5":                     "1.5",
		"Title\n\nName;Cost\na;$1.234,50":      "1234.5",
		"name;cost\na;1,234\nname;cost\nb;0,5": "1.234",
		"name;cost\na;1,234\nb;0.5":            "1234",
		"name;cost\na;1,234":                   "1.234",
		"name;version;cost\na;4.6;1,325":       "1.325",
		"name;cost\n4.6;1,325":                 "1.325",
		"name,cost\na,1.125":                   "1.125",
		"name,cost\na,\"1,234\"":               "could be thousands or a fraction",
		"name,cost,input_tokens\na,1,2\nb,1":   "f:3: the last row ends before the column input_tokens",
		"name,cost,input_tokens\na,1":          "f:2: the last row ends before",
		"name,cost,input_tokens\na,1\nb,2\n":   "1",
		"name,cost\na,-1":                      "f:2: cost is \"-1\"; write a number",
		"name,cost\na,1,5":                     "f:2: the row has 3 cells",
		"name,imput_tokens\na,1":               `did you mean "input_tokens"?`,
		"name,cost,Cost\na,1,2":                "two columns cost",
		"title\ncost\n1":                       "there is no column name",
	} {
		sheet, err := readSheet(text)
		if err == nil {
			cost := sheet.Rows[0].Small("cost")
			if err = sheet.Rows[0].Err(); err == nil {
				Equal(t, text, fmt.Sprint(cost), want)
				continue
			}
		}
		Fails(t, err, want)
	}
}

// Whatever the text, it is taken, or refused as the user's error.
func FuzzReaders(f *testing.F) {
	f.Add("Title\n\nname;age\n\"a\";1,5\n")
	f.Fuzz(func(t *testing.T, text string) {
		all, recordsErr := ParseRecords("f", text, []string{"name"})
		_, sheetErr := readSheet(text)
		for _, err := range []error{recordsErr, sheetErr} {
			if err != nil && !usererror.Is(err) {
				t.Fatalf("%q: %v", text, err)
			}
		}
		if recordsErr != nil {
			return
		}
		for _, record := range all.Rows {
			if len(record.Cells) > len(all.Header) {
				t.Fatalf("%q: a row is wider than the header", text)
			}
		}
	})
}
