package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	. "toolfit/internal/support/testkit"
)

const rabbitPassword = "rabbit-password-0123456789"

// socketToPort passes a Unix socket on to the management API, which listens only on a port of its own network.
const socketToPort = `const net = require("net");
net.createServer(outer => {
  const inner = net.connect(15672, "127.0.0.1");
  inner.on("error", () => outer.destroy());
  outer.on("error", () => inner.destroy());
  outer.pipe(inner).pipe(outer);
}).listen("http");`

// rabbitMQ starts an empty broker whose one user is "admin".
func rabbitMQ(t testing.TB) *server {
	dir := shortDir(t)
	programs := installed(t, "rabbitmq-server/bin")
	WriteFiles(t, dir, map[string]string{
		"bridge.js":     socketToPort,
		"plugins":       "[rabbitmq_management].",
		"rabbitmq.conf": "default_user = admin\ndefault_pass = " + rabbitPassword + "\nlog.console.level = error\n",
	})

	env := []string{
		"PATH=" + programs + ":/usr/bin:/bin",
		"LANG=C.UTF-8",
		"RABBITMQ_NODENAME=rabbit@localhost",
		"RABBITMQ_CONFIG_FILE=" + dir + "/rabbitmq.conf",
		"RABBITMQ_ENABLED_PLUGINS_FILE=" + dir + "/plugins",
		"RABBITMQ_MNESIA_BASE=" + dir + "/data",
		"RABBITMQ_LOG_BASE=" + dir + "/log",
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=+sbwt none +sbwtdcpu none +sbwtdio none",
	}
	script := installed(t, "nodejs/bin/node") + " bridge.js & exec rabbitmq-server"
	background(t, isolated(dir, env, "/bin/sh", "-c", script), dir+"/http")

	s := proxied(t, dir+"/http", "Basic", base64.StdEncoding.EncodeToString([]byte("admin:"+rabbitPassword)))
	eventually(t, "RabbitMQ", func() bool { return s.statusFor("admin", rabbitPassword) == http.StatusOK })
	return s
}

func (s *server) statusFor(user, password string) int {
	request := httptest.NewRequest(http.MethodGet, "/api/whoami", nil)
	request.SetBasicAuth(user, password)
	reply := httptest.NewRecorder()
	s.handler.ServeHTTP(reply, request)
	return reply.Code
}

func definitions(s *server) string {
	return s.call("GET /api/definitions").Get("[users,vhosts.#.name,permissions,exchanges,queues,bindings,policies,global_parameters.#.name]").Raw
}

// It runs by itself, since the broker takes minutes to start on busy cores.
func TestRabbitMQ(t *testing.T) {
	const password = "orders-password-4711"
	s := rabbitMQ(t)
	before := definitions(s)
	i := newInstall(t, s, example(t, "rabbitmq-orders"))
	i.write(map[string]string{"target.yaml": fmt.Sprintf("url: %s\nuser: admin\npassword: %s\nproduction: false\nvars: {password: %s}",
		s.url, rabbitPassword, password)})

	i.expect(i.apply(0, "deploy"), "11/0/0/0/0")
	i.expect(i.plan("discover"), "0/0/0/11/0")
	Equal(t, "the new user signs in", s.statusFor("orders", password), http.StatusOK)
	Contains(t, i.run("packctl status --target target.yaml").stdout, "orders", "1.0.0")
	Contains(t, i.run("packctl export copy --platform rabbitmq --target target.yaml").stdout, "queues 2", "bindings 2")

	t.Log("an update and its rollback leave alone the password that the customer has set")
	const theirs = "their-own-password"
	s.call("PUT /api/users/orders", `{"tags": ["monitoring"], "password": "`+theirs+`"}`)
	i.edit("users.yaml", "monitoring", "management")
	i.edit("policies.yaml", "10000", "500")
	i.edit("bindings.yaml", "order.#", "sale.#")
	deployed := definitions(s)
	i.expect(i.apply(0, "deploy", "bindings=delete"), "1/2/1/8/0")
	Equal(t, "the user signs in after the update", s.statusFor("orders", theirs), http.StatusOK)
	i.apply(0, "rollback", "bindings=delete")
	Equal(t, "the user signs in after the rollback", s.statusFor("orders", theirs), http.StatusOK)
	Equal(t, "the definitions after the rollback", definitions(s), deployed)
	Lacks(t, i.cache(), s.call("GET /api/users/orders").Get("password_hash").Str)

	t.Log("a message that has only just come makes a delete a decision")
	i.edit("users.yaml", "${var.password}", "${var.password}-2")
	i.apply(0, "deploy", "bindings=delete")
	Equal(t, "the user signs in with the pack's new password", s.statusFor("orders", password+"-2"), http.StatusOK)
	i.expect(i.plan("discover"), "0/0/0/11/0")
	Contains(t, i.run("packctl uninstall"+i.args).stdout, "1 to decide", "failed, would destroy data")
	for _, key := range []string{"sale.1", "failure.1"} {
		message := `{"properties": {}, "routing_key": "` + key + `", "payload": "x", "payload_encoding": "string"}`
		Equal(t, key+" is routed", s.call("POST /api/exchanges/shop/orders/publish", message).Get("routed").Bool(), true)
	}
	Contains(t, i.run("packctl uninstall"+i.args).stdout, "2 to decide", "new, would destroy data", "failed, would destroy data")
	i.apply(0, "uninstall", "*=destroy")
	Equal(t, "the definitions", definitions(s), before)
	Lacks(t, i.cache(), password, rabbitPassword, s.token)
}
