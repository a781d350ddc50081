package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"toolfit/internal/harness"
	"toolfit/internal/support/display"
)

// JUnit's XML has no standard. This is the part of it that Jenkins, GitLab and the reporters for GitHub all read.

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Seconds string        `xml:"time,attr,omitempty"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
}

func newJUnitMessage(text string) *junitMessage { return &junitMessage{Message: display.Line(text)} }

// writeJUnit writes a suite for each driver, with a case for each trial, and a suite of the gates.
func writeJUnit(w io.Writer, m *Matrix, gates Outcomes) error {
	var all junitSuites
	for _, r := range m.Reports {
		all.addSuite(strings.TrimSpace(r.Experiment+" "+m.nameOf(r)), r.junitCases())
	}

	var cases []junitCase
	for _, o := range gates {
		c := junitCase{Class: o.Gate, Name: o.Gate}
		if subject := strings.TrimSpace(o.Driver + " " + o.Arm); subject != "" {
			c.Name = subject
		}
		if !o.Passed {
			c.Failure = newJUnitMessage(o.String())
		}
		cases = append(cases, c)
	}
	if len(cases) > 0 {
		all.addSuite("gates", cases)
	}

	text, err := xml.MarshalIndent(all, "", " ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

// addSuite numbers the cases that share a name, as those of two seeds do, since some readers would keep only one.
func (all *junitSuites) addSuite(name string, cases []junitCase) {
	suite := &junitSuite{Name: display.Line(name)}
	seen := map[[2]string]int{}
	for _, c := range cases {
		c.Class = display.Line(name + "." + c.Class)
		c.Name = display.Line(c.Name)
		id := [2]string{c.Class, c.Name}
		seen[id]++
		if seen[id] > 1 {
			c.Name += fmt.Sprintf(" (%d)", seen[id])
		}

		suite.Cases = append(suite.Cases, c)
		suite.count(c)
		all.count(c)
		if c.Skipped != nil {
			suite.Skipped++
		}
	}
	all.Suites = append(all.Suites, suite)
}

func (n *junitCounts) count(c junitCase) {
	n.Tests++
	if c.Failure != nil {
		n.Failures++
	}
	if c.Error != nil {
		n.Errors++
	}
}

func (r *Report) junitCases() (cases []junitCase) {
	for _, t := range r.allTrials() {
		c := junitCase{Class: t.Arm, Name: fmt.Sprintf("%s, trial %d", t.Task, t.Number), Seconds: fmt.Sprintf("%.3f", t.Seconds)}
		switch {
		case t.Ending.Kind == harness.EndedUndecided:
			c.Skipped = newJUnitMessage(t.Error)
		case !isScored(t):
			c.Error = newJUnitMessage(t.Error)
		case r.Rule.succeeded(t):
		case t.NoRoute != "":
			c.Skipped = newJUnitMessage("no route: " + t.NoRoute)
		case t.Arm == baselineArm:
			c.Skipped = newJUnitMessage("the baseline arm is there to fail")
		default:
			c.Failure = newJUnitMessage(t.Outcome())
		}
		cases = append(cases, c)
	}
	return cases
}
