package stamp

import "time"

// A Lease says who is writing to a target. Its times are by the server's clock, where the server tells it.
type Lease struct {
	Format  int       `json:"packctl"`
	Holder  string    `json:"holder"`  // USER@HOST
	Purpose string    `json:"purpose"` // such as "deploy reporting 1.2.0"
	Since   time.Time `json:"since"`
	Until   time.Time `json:"until"` // the holder moves this on for as long as it lives
}
