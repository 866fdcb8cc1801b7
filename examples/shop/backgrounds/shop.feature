Activity: Opening a shop on a free port
start command "{SHOP}"
wait for output matching "listening on (\S+)" as shop
use base URL shop
waypoint the shop is open

Activity: Logging in
make an HTTP POST to "/api/sessions" with {"user": "ada", "password": "lovelace-1815"}
HTTP status is 201
save JSON at $.token to token
use Authorization Bearer header with token
waypoint Ada is logged in

Activity: Opening a shop whose database is no one scenario's
commands run with SHOP_DATABASE set to ":memory:"
the shop is open
waypoint a shared shop is open
