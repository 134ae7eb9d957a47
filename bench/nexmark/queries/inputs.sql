-- The streams that every query reads. This text goes before each of them.
CREATE INPUT STREAM Persons (
  id long, name string, email string, credit_card string, city string, state string, date_time timestamp,
  extra string
) TIME date_time;
CREATE INPUT STREAM Auctions (
  id long, item string, description string, initial_bid long, reserve long, date_time timestamp,
  expires timestamp, seller long, category long, extra string
) TIME date_time;
CREATE INPUT STREAM Bids (
  auction long, bidder long, price long, channel string, url string, date_time timestamp, extra string
) TIME date_time;
