-- Up Migration

-- Money is in minor units, such as cents.
CREATE TABLE nightloom.plans (
  id text PRIMARY KEY CHECK (id <> 'free'),
  price bigint NOT NULL CHECK (price > 0),
  currency text NOT NULL CHECK (currency ~ '^[A-Z]{3}$'),
  interval text NOT NULL CHECK (interval IN ('month', 'year'))
);

-- A user's latest subscription; core/subscription.ts explains the columns. It holds its own terms and refers to no
-- plan, so that a new price reaches no subscriber and one user's export is whole.
CREATE TABLE nightloom.subscriptions (
  user_id text PRIMARY KEY REFERENCES nightloom.users ON DELETE CASCADE,
  -- Part of every idempotency key, so it is the same after a restore and is used by no other database.
  id uuid NOT NULL UNIQUE,
  plan text NOT NULL,
  price bigint NOT NULL CHECK (price > 0),
  currency text NOT NULL,
  interval text NOT NULL CHECK (interval IN ('month', 'year')),
  renews boolean NOT NULL,
  ended boolean NOT NULL,
  anchor timestamptz,
  paid_from timestamptz,
  paid_until timestamptz,
  paid_plan text,
  earlier_plan text,
  period integer NOT NULL,
  attempt integer NOT NULL,
  due_at timestamptz NOT NULL,
  grace_ends_at timestamptz,
  decline_reason text,
  ask_at timestamptz,
  unanswered integer NOT NULL,
  charge_error text,
  tries_back_at timestamptz
);
CREATE INDEX ON nightloom.subscriptions ((coalesce(ask_at, due_at))) WHERE NOT ended;

-- Charges that were open when their user was deleted, however that was done, until the operator has been told.
CREATE TABLE nightloom.abandoned_charges (
  renewal text PRIMARY KEY,
  subscription uuid NOT NULL,
  price bigint NOT NULL,
  currency text NOT NULL
);

CREATE FUNCTION nightloom.record_abandoned_charge() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  INSERT INTO nightloom.abandoned_charges VALUES (OLD.id || ':' || OLD.period, OLD.id, OLD.price, OLD.currency)
  ON CONFLICT DO NOTHING;
  RETURN NULL;
END $$;

CREATE TRIGGER subscriptions_record_abandoned AFTER DELETE ON nightloom.subscriptions
  FOR EACH ROW WHEN (OLD.ask_at IS NOT NULL) EXECUTE FUNCTION nightloom.record_abandoned_charge();

-- A user's balance is the sum of their entries. The operator credits, the webhook pays in, and a period is charged.
CREATE TABLE nightloom.ledger (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_id text NOT NULL REFERENCES nightloom.users ON DELETE CASCADE,
  kind text NOT NULL,
  key text NOT NULL,
  amount bigint NOT NULL,
  currency text NOT NULL CHECK (currency ~ '^[A-Z]{3}$'),
  memo text,
  plan text,
  paid_from timestamptz,
  paid_until timestamptz,
  created_at timestamptz NOT NULL DEFAULT now(),
  CONSTRAINT amount_has_the_sign_of_its_kind CHECK (
    CASE kind WHEN 'credit' THEN amount <> 0 WHEN 'payment' THEN amount > 0 WHEN 'charge' THEN amount < 0 ELSE false END),
  UNIQUE (user_id, kind, key)
);

-- By the time that a user's deletion cascades here, the user is gone. Inserts are not checked, so a restore may make
-- them in any order.
CREATE FUNCTION nightloom.keep_ledger() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF TG_OP = 'DELETE' THEN
    IF NOT EXISTS (SELECT FROM nightloom.users WHERE id = OLD.user_id) THEN
      RETURN OLD;
    END IF;
  END IF;
  RAISE EXCEPTION 'The ledger is append-only. Correct an entry with another one. Entries go only with their user.'
    USING ERRCODE = 'restrict_violation';
END $$;

CREATE TRIGGER ledger_keep_rows BEFORE UPDATE OR DELETE ON nightloom.ledger
  FOR EACH ROW EXECUTE FUNCTION nightloom.keep_ledger();
CREATE TRIGGER ledger_keep_table BEFORE TRUNCATE ON nightloom.ledger
  FOR EACH STATEMENT EXECUTE FUNCTION nightloom.keep_ledger();
